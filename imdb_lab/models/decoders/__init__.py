"""The encoder-decoder of each model kind, for the objective `denoise`."""
