name: record
question: How far does one small transformer get with the unlabelled reviews, 
  and no outside data?
seeds:
- 0
- 1
- 2
data:
  source: imdb
  preprocess: null
  tokens: words
  punctuation: true
  vocab_size: 40000
  maxlen: 1024
  keep: both
  validation: 0.02
  fold: 0
  train_size: null
  test_size: null
model:
  kind: transformer
  embedding: lab
  embed_dim: 128
  num_blocks: 1
  block: lab
  num_heads: 4
  head_dim: split
  ff_dim: 128
  activation: relu
  residual: true
  norm: pre
  norm_epsilon: 1e-06
  window: 32
  cls_attends_to_self: true
  positional: rotary
  pooling: attention
  evidence: 3
  dropout: 0.0
  classifier_dropout: same
  mask_padding: true
  hidden_dim: 0
  output: softmax
  ngrams: 2
  regularization: 1.0
pretrain:
  objective: skipgram
  model: null
  vectors: null
  freeze: true
  all_texts: false
  epochs: 3
  size: null
  seed: 0
  context: 10
train:
  epochs: 2
  min_epoch_size: 0
  self_training: 50000
  batch_size: 32
  learning_rate: 0.003
  loss: crossentropy
  optimizer: adam
  weight_decay: 0.01
  schedule: linear
  warmup: 0.04
  checkpoint: last
  early_stopping: null
  stop_epoch: null
  validations_per_epoch: 2
  batch_by_length: true
  precision: float32
variants:
  nbsvm:
    model.kind: nbsvm
  transformer:
    model.kind: transformer
baseline: nbsvm
