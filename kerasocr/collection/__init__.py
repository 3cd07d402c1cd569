"""A collection: the output folder of a run, which records what has been read."""
