name: negation_positional
question: When word order decides the label, how should the model be told of it?
seeds:
- 0
- 1
- 2
- 3
- 4
data:
  source: negation
  preprocess: null
  tokens: auto
  punctuation: false
  vocab_size: 100
  maxlen: 200
  keep: last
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
  pooling: average
  evidence: 0
  dropout: 0.1
  classifier_dropout: same
  mask_padding: true
  hidden_dim: 20
  output: softmax
pretrain:
  objective: none
  model: null
  vectors: null
train:
  epochs: 2
  min_epoch_size: 0
  self_training: 0
  batch_size: 32
  learning_rate: 0.001
  loss: crossentropy
  optimizer: adam
  weight_decay: 0.0
  schedule: constant
  warmup: 0.0
  average: true
  checkpoint: steady
  best_by: accuracy
  early_stopping: null
  stop_epoch: null
  validations_per_epoch: 4
  batch_by_length: false
  precision: float32
sweep:
  model.positional:
  - learned
  - sinusoidal
  - rotary
  - none
baseline: positional=learned
