"""The streaming recognizer: audio in, N-best phone hypotheses out."""
