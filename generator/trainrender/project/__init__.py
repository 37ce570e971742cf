"""This package reads and writes a user's repository: config, source files, templates, seed and output folder."""
