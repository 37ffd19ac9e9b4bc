"""From a corpus to batches of token ids. Nothing here imports Keras."""
