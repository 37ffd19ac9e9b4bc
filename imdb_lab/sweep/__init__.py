"""Which runs are missing, and getting them trained."""
