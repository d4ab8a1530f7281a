"""Trying a version on a request, a matrix of them or a chat. It may read live state, but runs no effect."""
