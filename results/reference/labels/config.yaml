name: labels
question: How many labels does pretraining save?
seeds:
- 0
- 1
- 2
data:
  source: imdb
  preprocess: null
  tokens: words
  maxlen: 200
  keep: both
  validation: 0.1
  fold: 0
  test_size: 5000
model:
  kind: transformer
  embedding: lab
  block: lab
  num_heads: 2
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
  output: softmax
  ngrams: 2
  regularization: 1.0
pretrain:
  objective: none
  model: null
  vectors: null
  freeze: false
  all_texts: false
  epochs: 1
  size: null
  seed: 0
  context: 10
  length: null
  batch_size: 32
  learning_rate: 0.005
train:
  min_epoch_size: 0
  loss: crossentropy
  optimizer: adam
  weight_decay: 0.0
  schedule: linear
  checkpoint: last
  early_stopping: null
  stop_epoch: null
  validations_per_epoch: 1
  batch_by_length: true
  precision: float32
sweep:
  data.train_size:
  - 100
  - 400
  - 1600
  - 6400
  - null
variants:
  scratch:
    model.embed_dim: 64
    model.head_dim: split
    model.ff_dim: 128
    model.norm: pre
    model.positional: rotary
    train.epochs: 2
    train.min_epoch_size: 2400
  word2vec:
    model.embed_dim: 64
    model.head_dim: split
    model.ff_dim: 128
    model.norm: pre
    model.positional: rotary
    train.epochs: 2
    train.min_epoch_size: 2400
    pretrain.objective: skipgram
    pretrain.all_texts: true
  own pretraining:
    model.embed_dim: 64
    model.head_dim: split
    model.ff_dim: 128
    model.norm: pre
    model.positional: rotary
    train.epochs: 2
    train.min_epoch_size: 2400
    pretrain.objective: causal
    pretrain.all_texts: true
    pretrain.length: 64
  published BERT:
    pretrain.model: google/bert_uncased_L-2_H-128_A-2
    train.min_epoch_size: 2400
  nbsvm:
    model.kind: nbsvm
baseline: scratch
