"""Maximum likelihood, one factor of the likelihood at a time, on batches of data sets."""
