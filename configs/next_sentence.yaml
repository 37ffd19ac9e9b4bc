# yaml-language-server: $schema=schema.json
question: Does BERT's second task, telling whether one piece of text follows another, help?
sweep:
  pretrain.next_sentence: [false, true]
seeds: 3
model:
  embed_dim: 64
  num_blocks: 2  # one to compare the segments' words, and one to carry the result to [CLS]
  head_dim: split
  ff_dim: 128
  norm: pre
  positional: rotary
pretrain:
  seed: 0  # all seeds share one pretraining, to save time
  objective: masked
  length: 32
  batch_size: 64
train:
  epochs: 1
  schedule: linear
  validations_per_epoch: 2
  # The stored result was made with these, which are not the defaults.
  average: false
  checkpoint: best
  batch_by_length: true
