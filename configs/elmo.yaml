# yaml-language-server: $schema=schema.json
question: Do ELMo's vectors, which depend on a word's context, help an LSTM?
variants:
  lstm: {}
  with elmo: {pretrain.objective: elmo}
seeds: 3
model:
  kind: lstm
  embed_dim: 48
  units: 48
  num_layers: 2
pretrain:
  seed: 0  # all seeds share one pretraining, to save time
  length: 32
  batch_size: 128
  learning_rate: 0.01
  freeze: true  # as in the ELMo paper; only the mix of its layers is learned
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
