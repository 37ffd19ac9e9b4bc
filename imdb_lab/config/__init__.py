"""From YAML to a checked list of variants. Nothing here imports Keras or NumPy."""
