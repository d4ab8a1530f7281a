"""Judging whether the customer was asked about a call, and whether they agreed. No model is used."""
