"""Code as part of a run: a student's `file.py:Name`, and edits to this package."""
