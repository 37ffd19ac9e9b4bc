name: pretraining
question: Does pretraining on unlabelled reviews help a small transformer?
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
  fold: 0
  train_size: null
  test_size: null
model:
  kind: transformer
  embed_dim: 64
  num_blocks: 1
  num_heads: 2
  head_dim: split
  ff_dim: 128
  norm: pre
  window: null
  cls_attends_to_self: true
  positional: rotary
  pooling: average
  evidence: 0
  dropout: 0.1
  mask_padding: true
  hidden_dim: 20
  output: softmax
pretrain:
  vectors: null
  freeze: false
  epochs: 1
  size: null
  seed: 0
  context: 10
  length: 64
  batch_size: 32
  learning_rate: 0.005
train:
  epochs: 2
  batch_size: 32
  learning_rate: 0.001
  optimizer: adam
  weight_decay: 0.0
  schedule: linear
  warmup: 0.0
  early_stopping: null
  stop_epoch: null
  validations_per_epoch: 2
  batch_by_length: true
  precision: float32
sweep:
  pretrain.objective:
  - none
  - skipgram
  - cbow
  - masked
  - causal
  - denoise
baseline: objective=none
