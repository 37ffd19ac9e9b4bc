# yaml-language-server: $schema=schema.json
question: How far does a fine-tuned MiniLM get?
seeds: 1
pretrain:
  model: sentence-transformers/all-MiniLM-L6-v2
