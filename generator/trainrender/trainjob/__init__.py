"""From a TrainJob and its runtime to a plan."""
