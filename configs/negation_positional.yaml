# yaml-language-server: $schema=schema.json
question: When word order decides the label, how should the model be told of it?
data:
  source: negation
  vocab_size: 100  # room for every word; unused rows would only slow training
sweep:
  model.positional: [learned, sinusoidal, rotary, none]
seeds: 5
