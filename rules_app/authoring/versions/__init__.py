"""Whole versions: starting, copying, downloading, merging and discarding them."""
