# yaml-language-server: $schema=schema.json
# From the keras.io example to best.yaml. `&name` labels a rung, and `<<: *name` starts the next
# one from it, so each rung lists only what it changes.
question: Which changes take the example past the best linear model?
baseline: previous
seeds: 5
variants:
  example: &example
    model.mask_padding: false
    train.validations_per_epoch: 1
  # First, because a falling rate brings the seeds together, and later steps then stand out.
  AdamW schedule: &scheduled
    <<: *example
    train.learning_rate: 0.003
    train.schedule: linear
    train.warmup: 0.04
    train.weight_decay: 0.01
  mask padding: &masked
    <<: *scheduled
    model.mask_padding: true
    train.batch_by_length: true
  40,000 words: &words
    <<: *masked
    data.vocab_size: 40000
  twice as wide: &wide
    <<: *words
    model.embed_dim: 64
    model.head_dim: split  # each head keeps its size
    model.ff_dim: 64
  skip-gram vectors: &pretrained
    <<: *wide
    pretrain.objective: skipgram
    pretrain.epochs: 2
  frozen vectors: &frozen
    <<: *pretrained
    pretrain.freeze: true
  n-gram evidence: &evidence
    <<: *frozen
    model.evidence: 3
  rotary positions: &rotary
    <<: *evidence
    model.positional: rotary
  windows of 16: &windows
    <<: *rotary
    model.window: 16
  1,024 tokens: &long
    <<: *windows
    data.maxlen: 1024
    data.keep: both
  attention pooling: &pooled
    <<: *long
    model.pooling: attention
  pre-norm: &prenorm
    <<: *pooled
    model.norm: pre
  no hidden layer: &lean
    <<: *prenorm
    model.hidden_dim: 0
  no dropout: &undropped
    <<: *lean
    model.dropout: 0
  4 epochs:
    <<: *undropped
    train.epochs: 4
  nbsvm:
    model.kind: nbsvm
train:
  # The stored result was made with these, which are not the defaults.
  average: false
  checkpoint: best
pretrain:
  seed: 0  # all seeds share one pretraining, to save time
