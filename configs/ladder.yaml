# yaml-language-server: $schema=schema.json
# From the keras.io example to best.yaml. `&name` labels a rung, and `<<: *name` starts the next
# one from it, so each rung lists only what it changes.
question: Which changes take the example past the best linear model?
baseline: previous
seeds: 3
variants:
  example: &example
    model.mask_padding: false
    train.validations_per_epoch: 1
  mask padding: &masked
    <<: *example
    model.mask_padding: true
  rotary positions: &rotary
    <<: *masked
    model.positional: rotary
  windows of 16: &windows
    <<: *rotary
    model.window: 16
  1,024 tokens: &long
    <<: *windows
    data.maxlen: 1024
    data.keep: both
  40,000 words: &words
    <<: *long
    data.vocab_size: 40000
  attention pooling: &pooled
    <<: *words
    model.pooling: attention
  twice as wide: &wide
    <<: *pooled
    model.embed_dim: 64
    model.head_dim: split  # each head keeps its size
    model.ff_dim: 64
  pre-norm: &prenorm
    <<: *wide
    model.norm: pre
  no hidden layer: &lean
    <<: *prenorm
    model.hidden_dim: 0
  no dropout: &undropped
    <<: *lean
    model.dropout: 0
  AdamW schedule: &scheduled
    <<: *undropped
    train.learning_rate: 0.003
    train.schedule: linear
    train.warmup: 0.04
    train.weight_decay: 0.01
  skip-gram vectors: &pretrained
    <<: *scheduled
    pretrain.objective: skipgram
    pretrain.epochs: 2
  n-gram evidence: &evidence
    <<: *pretrained
    model.evidence: 3
  frozen vectors: &frozen
    <<: *evidence
    pretrain.freeze: true
  4 epochs:
    <<: *frozen
    train.epochs: 4
  nbsvm:
    model.kind: nbsvm
