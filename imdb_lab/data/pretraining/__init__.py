"""What a model reads before it sees any label: texts, word vectors and published weights."""
