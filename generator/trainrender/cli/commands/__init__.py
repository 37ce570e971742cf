"""Each module here is one command. Its `run` takes the parsed arguments and returns the exit code."""
