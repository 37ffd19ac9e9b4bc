name: baselines
question: How does the transformer compare with feed-forward, recurrent and 
  linear models?
seeds:
- 0
- 1
- 2
settle: true
data:
  source: imdb
  preprocess: null
  tokens: words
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
  num_heads: 2
  head_dim: full
  ff_dim: 32
  activation: relu
  residual: true
  norm: post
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
  bidirectional: false
  ngrams: 2
  regularization: 1.0
pretrain:
  objective: none
  vectors: null
train:
  epochs: 2
  batch_size: 32
  learning_rate: 0.001
  loss: crossentropy
  optimizer: adam
  weight_decay: 0.0
  schedule: constant
  warmup: 0.0
  checkpoint: best
  early_stopping: null
  stop_epoch: null
  validations_per_epoch: 4
  batch_by_length: true
  precision: float32
variants:
  transformer: {}
  mlp:
    model.kind: mlp
  rnn:
    model.kind: rnn
  lstm:
    model.kind: lstm
  gru:
    model.kind: gru
  tfidf:
    model.kind: tfidf
  nbsvm:
    model.kind: nbsvm
baseline: transformer
