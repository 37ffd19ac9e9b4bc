# yaml-language-server: $schema=schema.json
question: When word order decides the label, does it matter how the token vectors are pooled?
data:
  source: negation
  vocab_size: 100  # room for every word; unused rows would only slow training
sweep:
  model.pooling: [average, max, flatten, cls, attention]
seeds: 5
