# yaml-language-server: $schema=schema.json
question: Does dropout help?
# Dropout works against overfitting, so these runs train until they overfit and are scored at the end.
train:
  epochs: 4
  checkpoint: last
  schedule: linear  # at a constant rate, the last step's score jumps about by two points
sweep:
  model.dropout: [0, 0.1, 0.3, 0.5]
seeds: 3
settle: true  # adds seeds until every comparison has an answer
