"""A document as Markdown, HTML or PDF."""
