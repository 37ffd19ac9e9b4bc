# yaml-language-server: $schema=schema.json
question: When word order decides the label, does dropout help?
data:
  source: negation
  vocab_size: 100  # room for every word; unused rows would only slow training
sweep:
  model.dropout: [0, 0.1, 0.3, 0.5]
seeds: 5
