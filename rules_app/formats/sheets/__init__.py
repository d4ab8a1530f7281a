"""Rulebooks as sheets of cells, whichever kind of file holds them."""
