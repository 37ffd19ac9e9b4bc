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
