"""From settings to a Keras model, made of the layers in models/. Start with transformer.py."""
