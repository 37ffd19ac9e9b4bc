name: best
question: Can a small transformer beat the best linear model, with no outside 
  data?
seeds:
- 0
- 1
- 2
data:
  source: imdb
  vocab_size: 40000
  maxlen: 1024
  keep: both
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
  ff_dim: 64
  norm: pre
  window: 16
  cls_attends_to_self: true
  positional: rotary
  pooling: attention
  evidence: 3
  dropout: 0.0
  mask_padding: true
  hidden_dim: 0
  output: softmax
  ngrams: 2
  regularization: 1.0
pretrain:
  objective: skipgram
  vectors: null
  freeze: true
  epochs: 2
  size: null
  seed: 0
  context: 10
train:
  epochs: 4
  batch_size: 32
  learning_rate: 0.003
  optimizer: adam
  weight_decay: 0.01
  schedule: linear
  warmup: 0.04
  early_stopping: null
  stop_epoch: null
  validations_per_epoch: 1
  batch_by_length: true
  precision: float32
variants:
  nbsvm:
    model.kind: nbsvm
  transformer:
    model.kind: transformer
baseline: nbsvm
