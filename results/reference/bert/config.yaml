name: bert
question: Does fine-tuning the smallest published BERT beat keeping it frozen?
seeds:
- 0
- 1
- 2
data:
  source: imdb
  preprocess: null
  tokens: words
  maxlen: 512
  validation: 0.1
  fold: 0
  train_size: null
  test_size: null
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
  classifier_dropout: same
  mask_padding: true
  output: softmax
pretrain:
  objective: none
  model: google/bert_uncased_L-2_H-128_A-2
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
variants:
  frozen:
    pretrain.freeze: true
  fine-tuned: {}
baseline: frozen
