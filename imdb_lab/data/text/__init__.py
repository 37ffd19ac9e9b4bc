"""From a text to tokens, ids and a row of fixed length."""
