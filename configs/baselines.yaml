# yaml-language-server: $schema=schema.json
question: How does the transformer compare with feed-forward, recurrent and linear models?
variants:
  transformer: {}
  mlp: {model.kind: mlp}
  rnn: {model.kind: rnn}
  lstm: {model.kind: lstm}
  tfidf: {model.kind: tfidf}
  nbsvm: {model.kind: nbsvm}
# One rate doesn't suit every model, so each gets four trials and is compared at its own best.
search:
  parameters:
    train.learning_rate: [3e-4, 1e-3, 3e-3, 1e-2]
    model.regularization: [0.1, 0.3, 1, 3]  # the linear models have this in place of a rate
seeds: 4
