# yaml-language-server: $schema=schema.json
# The heads share the embedding's width, so every variant has the same number of parameters.
question: Do more heads help when the model's size stays the same?
model:
  head_dim: split
sweep:
  model.num_heads: [1, 2, 4, 8]
seeds: 3
