"""The example of a fixed workflow. It has chats to read, and no shop."""

from pathlib import Path

SLUG = "who-waits"
RULEBOOK = Path(__file__).with_name("rulebook.yaml")
CHATS = Path(__file__).with_name("chats.json")
