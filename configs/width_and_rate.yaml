# yaml-language-server: $schema=schema.json
# Two swept keys make a grid, which is also drawn as heatmap.png.
question: Does the best learning rate depend on the model's width?
sweep:
  model.embed_dim: [16, 32]
  train.learning_rate: [3e-4, 1e-3, 3e-3]
seeds: 3
