"""This package turns a TrainJob and its runtime into a plan."""
