# yaml-language-server: $schema=schema.json
question: When word order decides the label, does the number of attention heads matter?
data:
  source: negation
  vocab_size: 100  # room for every word; unused rows would only slow training
sweep:
  model.num_heads: [1, 2, 4, 8]
seeds: 5
