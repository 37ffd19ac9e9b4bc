# yaml-language-server: $schema=schema.json
question: How does the transformer compare with feed-forward, recurrent and linear models?
variants:
  transformer: {}
  mlp: {model.kind: mlp}
  rnn: {model.kind: rnn}
  lstm: {model.kind: lstm}
  gru: {model.kind: gru}
  tfidf: {model.kind: tfidf}
  nbsvm: {model.kind: nbsvm}
seeds: 3
