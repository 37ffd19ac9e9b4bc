"""The student's own writing, and the Markdown in it."""
