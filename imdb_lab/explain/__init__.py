"""Looking inside a trained run: predictions, activations and word effects."""
