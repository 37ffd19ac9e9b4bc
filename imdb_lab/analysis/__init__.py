"""From stored runs to tables, statistics and findings. Nothing here imports Keras."""
