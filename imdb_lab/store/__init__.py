"""Run folders and experiment folders on disk. Nothing here imports Keras."""
