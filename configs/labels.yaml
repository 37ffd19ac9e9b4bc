# yaml-language-server: $schema=schema.json
question: How many labels does pretraining save?
sweep:
  data.train_size: [100, 400, 1600, 6400, all]
variants:
  scratch:  # the model of pretraining.yaml
    model: {embed_dim: 64, head_dim: split, ff_dim: 128, norm: pre, positional: rotary}
    train: {epochs: 2, min_epoch_size: 2400}
  word2vec:
    model: {embed_dim: 64, head_dim: split, ff_dim: 128, norm: pre, positional: rotary}
    train: {epochs: 2, min_epoch_size: 2400}
    pretrain: {objective: skipgram, all_texts: true}
  own pretraining:
    model: {embed_dim: 64, head_dim: split, ff_dim: 128, norm: pre, positional: rotary}
    train: {epochs: 2, min_epoch_size: 2400}
    pretrain: {objective: causal, all_texts: true, length: 64}
  published BERT:
    pretrain: {model: google/bert_uncased_L-2_H-128_A-2}
    train: {min_epoch_size: 2400}
  nbsvm: {model.kind: nbsvm}
baseline: scratch  # at the same size
seeds: 3
data:
  maxlen: 200
  keep: both
  test_size: 5000
train:
  schedule: linear
  checkpoint: last  # choosing one would spend the labels of 2,500 more reviews
  validations_per_epoch: 1
  # The stored result was made with these, which are not the defaults.
  average: false
  batch_by_length: true
pretrain:
  seed: 0  # all seeds share one pretraining, to save time
