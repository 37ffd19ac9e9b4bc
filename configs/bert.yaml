# yaml-language-server: $schema=schema.json
question: Does fine-tuning the smallest published BERT beat keeping it frozen?
variants:
  frozen: {pretrain.freeze: true}
  fine-tuned: {}
baseline: frozen
seeds: 3
data:
  maxlen: 512  # all that BERT can read
pretrain:
  model: google/bert_uncased_L-2_H-128_A-2
train:
  # The stored result was made with these, which are not the defaults.
  average: false
  checkpoint: best
  batch_by_length: true
