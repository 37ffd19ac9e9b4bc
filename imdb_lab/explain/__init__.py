"""Looking inside a trained run: predictions, activations and word effects."""

MAX_STRINGS = 8  # that the walkthrough's pictures have room for
