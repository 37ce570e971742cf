"""The shells around the pipeline. They load every file and the seed, and write the answer."""
