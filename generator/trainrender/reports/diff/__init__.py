"""This package writes a comparison of two sides as text, JSON or Markdown."""
