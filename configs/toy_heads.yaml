# yaml-language-server: $schema=schema.json
# Each head here gives a single number, so it can report on one letter. The task asks about two:
# with two heads, one can look for the a and the other for the b.
extends: walkthrough.yaml
question: When two letters must be found, does the number of attention heads matter?
model:
  embed_dim: 4
sweep:
  model.num_heads: [1, 2, 4]
baseline: 1
seeds: 6
