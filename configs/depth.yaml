# yaml-language-server: $schema=schema.json
question: Do more transformer blocks help, and does attention help at all?
sweep:
  model.num_blocks: [0, 1, 2, 3]
seeds: 3
