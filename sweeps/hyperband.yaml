# yaml-language-server: $schema=../configs/schema.json
question: Which way of training works best, if weak starters are dropped early?
data:
  maxlen: 160
  train_size: 16000
search:
  method: hyperband
  max_trials: 46
  parameters:
    train.learning_rate: {min: 3e-4, max: 1e-2, log: true}
    train.schedule: [constant, cosine]
    model.dropout: {min: 0, max: 0.5}
    model.pooling: [average, max, attention]
seeds: 3
