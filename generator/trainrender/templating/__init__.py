"""This package runs Jinja templates in which `{{ x }}` is always a value."""
