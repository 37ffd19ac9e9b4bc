# yaml-language-server: $schema=schema.json
extends: walkthrough.yaml
question: How often does a tiny transformer solve the toy task?
sweep:
  model.embed_dim: [2, 4, 8]
  model.num_heads: [1, 2]
seeds: 6
