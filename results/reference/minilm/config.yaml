name: minilm
question: How far does a fine-tuned MiniLM get?
seeds:
- 0
data:
  source: imdb
  preprocess: null
  tokens: words
  validation: 0.1
  fold: 0
  train_size: null
  test_size: null
model:
  kind: transformer
  embedding: lab
  block: lab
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
pretrain:
  objective: none
  model: sentence-transformers/all-MiniLM-L6-v2
  vectors: null
  freeze: false
train:
  min_epoch_size: 0
  loss: crossentropy
  optimizer: adam
  weight_decay: 0.0
  checkpoint: best
  early_stopping: null
  stop_epoch: null
  batch_by_length: true
  precision: float32
baseline: default
