# yaml-language-server: $schema=schema.json
question: How far does a fine-tuned MiniLM get?
seeds: 1
pretrain:
  model: sentence-transformers/all-MiniLM-L6-v2
train:
  # The stored result was made with these, which are not the defaults.
  average: false
  checkpoint: best
  batch_by_length: true
