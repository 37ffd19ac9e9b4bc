# yaml-language-server: $schema=schema.json
question: Does dropout help?
sweep:
  model.dropout: [0, 0.1, 0.3, 0.5]
seeds: 3
