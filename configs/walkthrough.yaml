# yaml-language-server: $schema=schema.json
# The model that `imdb-lab walkthrough` draws. Validation picks one of the seeds.
question: Can two numbers a token tell whether a string holds both an a and a b?
data:
  source: toy
model:
  embed_dim: 2
  num_heads: 2
  head_dim: 1
  ff_dim: 4
  positional: none
  norm: none
  pooling: cls
  cls_attends_to_self: false
  hidden_dim: 0
  output: sigmoid
  dropout: 0
train:
  epochs: 10
  batch_size: 64
  learning_rate: 0.03
  validations_per_epoch: 1
  average: false
  checkpoint: best
seeds: 6
