"""Trying a version out. Nothing here can run an action: it has only lookups, which are GETs."""
