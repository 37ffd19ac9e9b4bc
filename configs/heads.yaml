# yaml-language-server: $schema=schema.json
question: Does the number of attention heads matter?
sweep:
  model.num_heads: [1, 2, 4, 8]
seeds: 3
settle: true  # adds seeds until every comparison has an answer
