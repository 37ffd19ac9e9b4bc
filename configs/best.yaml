# yaml-language-server: $schema=schema.json
# docs/going-further.md tells which parts matter most, and how they were chosen.
question: Can a small transformer beat the best linear model, with no outside data?
variants:
  nbsvm: {model.kind: nbsvm}
  transformer: {model.kind: transformer}
baseline: nbsvm
seeds: 3
data:
  vocab_size: 40000
  maxlen: 1024  # nearly every review whole
  keep: both
model:
  embed_dim: 64
  head_dim: split
  ff_dim: 64
  norm: pre
  positional: rotary
  window: 16  # keeps long reviews cheap
  pooling: attention
  evidence: 3  # how each word, pair and triple was labelled in training
  hidden_dim: 0
  dropout: 0
pretrain:
  seed: 0  # all seeds share one pretraining, to save time
  objective: skipgram
  epochs: 2
  freeze: true  # leaves few weights to overfit with
train:
  epochs: 4
  learning_rate: 0.003
  schedule: linear
  warmup: 0.04
  weight_decay: 0.01
  validations_per_epoch: 1
  # The stored result was made with these, which are not the defaults.
  average: false
  checkpoint: best
  batch_by_length: true
