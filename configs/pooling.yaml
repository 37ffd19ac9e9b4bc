# yaml-language-server: $schema=schema.json
question: Does it matter how the token vectors are pooled?
sweep:
  model.pooling: [average, max, flatten, cls, attention]
seeds: 3
settle: true  # adds seeds until every comparison has an answer
