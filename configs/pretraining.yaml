# yaml-language-server: $schema=schema.json
question: Does pretraining on unlabelled reviews help a small transformer?
sweep:
  pretrain.objective: [none, skipgram, cbow, masked, causal, denoise]
seeds: 3
# Twice the example's width gives pretraining somewhere to put what it learns. Rotary positions
# carry over from short passages, which are cheap, to whole reviews.
model:
  embed_dim: 64
  head_dim: split
  ff_dim: 128
  norm: pre
  positional: rotary
pretrain:
  seed: 0  # all seeds share one pretraining, to save time
  length: 64
train:
  schedule: linear
  validations_per_epoch: 2
  # The stored result was made with these, which are not the defaults.
  average: false
  checkpoint: best
  batch_by_length: true
