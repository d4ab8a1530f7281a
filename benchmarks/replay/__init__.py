"""Replaying recorded retail conversations, against an oracle that knows the whole database."""
