"""This package takes a job from its source to its plan. kinds.py has the table of the kinds."""
