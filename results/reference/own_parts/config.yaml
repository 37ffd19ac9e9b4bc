name: own_parts
question: Do my own parts beat the lab's?
seeds:
- 0
- 1
- 2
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
  dropout: 0.1
  classifier_dropout: same
  mask_padding: true
  hidden_dim: 20
  output: softmax
  units: 32
  num_layers: 1
  filter_width: 5
  bidirectional: false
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
variants:
  lab: {}
  gated:
    model.block: ../../../configs/my_model.py:GatedBlock
    model.options.width: 5
  mean and max:
    model.pooling: ../../../configs/my_model.py:MeanAndMax
  cnn:
    model.kind: ../../../configs/my_model.py:build_cnn
baseline: lab
