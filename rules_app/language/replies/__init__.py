"""Letting a model reword a reply, and checking that it added nothing."""
