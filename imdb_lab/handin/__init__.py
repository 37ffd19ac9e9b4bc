"""The zip that a student hands in: making it, and the grader's check of what it claims."""
