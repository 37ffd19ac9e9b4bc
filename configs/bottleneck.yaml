# yaml-language-server: $schema=schema.json
# reconstruction.png shows what attention does for the decoder. The table is about the classifier.
question: What does attention do for a recurrent encoder-decoder?
sweep:
  pretrain.attention: [none, dot]
baseline: none
seeds: 3
model:
  kind: gru
  embed_dim: 64
  units: 64
pretrain:
  objective: denoise
  length: 36
  batch_size: 64
  learning_rate: 0.01
train:
  epochs: 1
  batch_size: 64
  learning_rate: 0.005
  schedule: linear
  validations_per_epoch: 2
