"""Scans: select chats in code, extract findings in one model call, then verify their quotes."""
