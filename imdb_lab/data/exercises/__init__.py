"""What a language model sees and must predict, one objective to a file."""
