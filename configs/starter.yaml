# yaml-language-server: $schema=schema.json
# The keras.io example as published: it reads padding like words, validates on the test set, and
# scores the raw weights of its last step.
question: What does the keras.io example score?
data:
  validation: test
model:
  mask_padding: false
train:
  average: false
  checkpoint: last
  validations_per_epoch: 2  # each one scores all 25,000 test reviews
seeds: 3
