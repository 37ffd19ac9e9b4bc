# yaml-language-server: $schema=schema.json
question: How much of a review does the model need to read?
sweep:
  data.maxlen: [50, 100, 200, 400]
seeds: 3
