"""Whole models, one to a file, each from token ids to probabilities. Start with transformer.py."""
