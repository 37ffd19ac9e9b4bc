# yaml-language-server: $schema=schema.json
question: Does the model need to know the order of the words?
sweep:
  model.positional: [learned, sinusoidal, rotary, none]
seeds: 3
settle: true  # adds seeds until every comparison has an answer
