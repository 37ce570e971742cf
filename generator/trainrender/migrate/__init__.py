"""This package rewrites the fields of older Trainers in a user's files."""
