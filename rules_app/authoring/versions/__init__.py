"""Working with a version as a whole: starting, copying, downloading, comparing, merging and discarding it."""
