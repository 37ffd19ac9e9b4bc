# yaml-language-server: $schema=../configs/schema.json
question: Which pooling, heads and learning rate go together?
data:
  maxlen: 160
  train_size: 16000
search:
  method: bayesian
  max_trials: 20
  parameters:
    model.pooling: {values: [average, max, cls]}
    model.num_heads: [1, 2, 4]
    train.learning_rate: {min: 1e-4, max: 1e-2, log: true}
seeds: 3
