name: dropout
question: Does dropout help?
seeds:
- 0
- 1
- 2
settle: true
data:
  source: imdb
  preprocess: null
  tokens: auto
  punctuation: false
  vocab_size: 20000
  maxlen: 200
  keep: last
  validation: 0.1
  fold: 0
  train_size: null
  test_size: null
model:
  kind: transformer
  embedding: lab
  embed_dim: 32
  num_blocks: 1
  block: lab
  attention: lab
  num_heads: 2
  head_dim: full
  ff_dim: 32
  activation: relu
  residual: true
  norm: post
  norm_epsilon: 1e-06
  window: null
  cls_attends_to_self: true
  positional: learned
  pooling: average
  evidence: 0
  classifier_dropout: same
  mask_padding: true
  hidden_dim: 20
  output: softmax
pretrain:
  objective: none
  model: null
  vectors: null
train:
  epochs: 4
  min_epoch_size: 0
  self_training: 0
  batch_size: 32
  learning_rate: 0.001
  loss: crossentropy
  optimizer: adam
  weight_decay: 0.0
  schedule: linear
  warmup: 0.0
  average: true
  checkpoint: last
  best_by: accuracy
  early_stopping: null
  stop_epoch: null
  validations_per_epoch: 4
  batch_by_length: false
  precision: float32
sweep:
  model.dropout:
  - 0.0
  - 0.1
  - 0.3
  - 0.5
baseline: dropout=0.1
