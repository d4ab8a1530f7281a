"""The example of a scan, which finds the chats that are waiting for a reply. It has no shop."""

from pathlib import Path

SLUG = "who-waits"
RULEBOOK = Path(__file__).with_name("rulebook.yaml")
CHATS = Path(__file__).with_name("chats.json")
