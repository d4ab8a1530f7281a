"""Trying a version on one request, a matrix of requests or a chat.

It can read live state, but runs no effect.
"""
