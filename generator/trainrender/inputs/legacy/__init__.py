"""This package turns the kinds of the training and MPI operators into plans."""
