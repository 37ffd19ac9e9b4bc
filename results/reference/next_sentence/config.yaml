name: next_sentence
question: Does BERT's second task, telling whether one piece of text follows 
  another, help?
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
  kind: transformer
  embedding: lab
  embed_dim: 64
  num_blocks: 2
  block: lab
  num_heads: 2
  head_dim: split
  ff_dim: 128
  activation: relu
  residual: true
  norm: pre
  norm_epsilon: 1e-06
  window: null
  cls_attends_to_self: true
  positional: rotary
  pooling: average
  evidence: 0
  dropout: 0.1
  classifier_dropout: same
  mask_padding: true
  hidden_dim: 20
  output: softmax
pretrain:
  objective: masked
  model: null
  vectors: null
  freeze: false
  all_texts: false
  epochs: 1
  size: null
  seed: 0
  length: 32
  batch_size: 64
  learning_rate: 0.005
train:
  epochs: 1
  min_epoch_size: 0
  batch_size: 32
  learning_rate: 0.001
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
  pretrain.next_sentence:
  - false
  - true
baseline: next_sentence=false
