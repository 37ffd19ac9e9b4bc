# yaml-language-server: $schema=schema.json
question: Do my own parts beat the lab's?
variants:
  lab: {}
  gated: {model.block: "my_model.py:GatedBlock", model.options.width: 5}
  mean and max: {model.pooling: "my_model.py:MeanAndMax"}
  cnn: {model.kind: "my_model.py:build_cnn"}
seeds: 3
