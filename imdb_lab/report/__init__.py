"""Figures and documents. Nothing here imports Keras."""
