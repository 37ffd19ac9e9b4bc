# yaml-language-server: $schema=schema.json
# best.yaml's recipe, taken further. docs/going-further.md describes both.
question: How far does one small transformer get with the unlabelled reviews, and no outside data?
variants:
  nbsvm: {model.kind: nbsvm}
  transformer: {model.kind: transformer}
baseline: nbsvm
seeds: 3
data:
  vocab_size: 40000
  maxlen: 1024
  keep: both
  punctuation: true  # "!" and "?" carry tone, and a full stop ends a phrase
  validation: 0.02  # the recipe is fixed, so nearly every review can go to training
model:
  embed_dim: 128  # three times the reviews can feed a larger model
  num_heads: 4
  head_dim: split
  ff_dim: 128
  norm: pre
  positional: rotary
  window: 32
  pooling: attention
  evidence: 3
  hidden_dim: 0
  dropout: 0
pretrain:
  seed: 0  # all seeds share one pretraining, to save time
  objective: skipgram
  epochs: 3
  freeze: true
train:
  self_training: 50000
  epochs: 2
  checkpoint: last  # the validation reviews are too few to choose one
  learning_rate: 0.003
  schedule: linear
  warmup: 0.04
  weight_decay: 0.01
  validations_per_epoch: 2
  # The stored result was made with these, which are not the defaults.
  average: false
  batch_by_length: true
