"""This package writes what the commands other than `render` print."""
