"""This package compares two renderings, and writes the result as text, JSON or Markdown."""
