# yaml-language-server: $schema=../configs/schema.json
question: Which architecture reads reviews best?
data:
  maxlen: 160
  train_size: 16000
search:
  method: random
  max_trials: 20
  parameters:
    model.pooling: [average, max, cls, attention]
    model.num_heads: [1, 2, 4]
    model.positional: [learned, sinusoidal, none]
    model.dropout: {min: 0, max: 0.5}
seeds: 3
