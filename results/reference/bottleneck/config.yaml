name: bottleneck
question: Does a decoder's attention help it rebuild a text, and does it leave a
  better classifier?
seeds:
- 0
- 1
- 2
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
  kind: gru
  embedding: lab
  embed_dim: 64
  evidence: 0
  dropout: 0.1
  classifier_dropout: same
  mask_padding: true
  hidden_dim: 20
  output: softmax
  units: 64
  num_layers: 1
  bidirectional: false
pretrain:
  objective: denoise
  model: null
  vectors: null
  freeze: false
  all_texts: false
  epochs: 1
  size: null
  seed: 0
  length: 36
  batch_size: 64
  learning_rate: 0.01
train:
  epochs: 1
  min_epoch_size: 0
  batch_size: 64
  learning_rate: 0.005
  loss: crossentropy
  optimizer: adam
  weight_decay: 0.0
  schedule: linear
  warmup: 0.0
  checkpoint: best
  early_stopping: null
  stop_epoch: null
  validations_per_epoch: 2
  batch_by_length: true
  precision: float32
sweep:
  pretrain.attention:
  - none
  - dot
baseline: attention=none
