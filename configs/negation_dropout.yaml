# yaml-language-server: $schema=schema.json
# A model can learn 300 reviews by heart, and without dropout it does. Dropout hides other parts of
# each review at every step, so learning by heart works badly, and the rule is the easier way out.
question: With only 300 reviews to learn from, does dropout help?
data:
  source: negation
  train_size: 300
  maxlen: 64
  vocab_size: 100  # room for every word; unused rows would only slow training
model:
  positional: rotary  # learned positions would need more reviews
train:
  epochs: 6
  min_epoch_size: 5000  # an epoch goes through the 300 reviews 17 times
  validations_per_epoch: 1
  learning_rate: 0.003
sweep:
  model.dropout: [0, 0.2]
seeds: 10  # with so few reviews, seeds lie far apart
