name: positional
question: Does the model need to know the order of the words?
seeds:
- 0
- 1
- 2
data:
  source: imdb
  vocab_size: 20000
  maxlen: 200
  keep: last
  validation: 0.1
  train_size: null
  test_size: null
model:
  kind: transformer
  embed_dim: 32
  num_blocks: 1
  num_heads: 2
  head_dim: full
  ff_dim: 32
  norm: post
  cls_attends_to_self: true
  pooling: average
  dropout: 0.1
  mask_padding: true
  hidden_dim: 20
  output: softmax
train:
  epochs: 2
  batch_size: 32
  learning_rate: 0.001
  optimizer: adam
  weight_decay: 0.0
  schedule: constant
  warmup: 0.0
  early_stopping: null
  stop_epoch: null
  validations_per_epoch: 4
  batch_by_length: true
  precision: float32
sweep:
  model.positional:
  - learned
  - sinusoidal
  - rotary
  - none
baseline: positional=learned
