"""Each module here writes findings in a format that programs read."""
