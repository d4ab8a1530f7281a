"""The example of a browser agent, with a small shop in HTML."""

from pathlib import Path

SLUG = "web-shopper"
RULEBOOK = Path(__file__).with_name("rulebook.yaml")
