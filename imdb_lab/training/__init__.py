"""One run: fit, checkpoint, resume and evaluate."""
