"""The models that understand and speak, in the order in which they are tried."""
