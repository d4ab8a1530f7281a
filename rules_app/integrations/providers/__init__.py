"""Model providers, and the order in which they are tried."""
