"""Putting a call that one version took to another, and telling whether it comes out the same."""
