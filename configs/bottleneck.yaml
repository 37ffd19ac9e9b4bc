# yaml-language-server: $schema=schema.json
# reconstruction.png shows what attention does for the decoder; the table, for the classifier.
question: Does a decoder's attention help it rebuild a text, and does it leave a better classifier?
sweep:
  pretrain.attention: [none, dot]
baseline: none
seeds: 3
model:
  kind: gru
  embed_dim: 64
  units: 64
pretrain:
  seed: 0  # all seeds share one pretraining, to save time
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
  # The stored result was made with these, which are not the defaults.
  average: false
  checkpoint: best
  batch_by_length: true
