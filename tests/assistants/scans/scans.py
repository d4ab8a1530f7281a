"""The example's rulebook and chats, and a model's answers about them."""

import json
from copy import deepcopy

from rules_app import engine
from rules_app.assistants.scans.items import prepare_items
from rules_app.assistants.scans.json_items import read_batch
from rules_app.examples import waiting
from tests.language.model_server import words

RULEBOOK = engine.load(waiting.RULEBOOK)
CHATS = json.loads(waiting.CHATS.read_bytes())
_BATCH = read_batch(CHATS, "UTC")
ITEMS, NOW = prepare_items(_BATCH.items, _BATCH.me), _BATCH.now
NUMBERS = {item.id: number for number, item in enumerate(ITEMS, 1)}

PROMISE = ("tomas", "promise", "I'll send you the spreadsheet by Friday noon.")
QUESTION = ("priya", "awaits_reply", "Does the 9th or the 16th suit you better?")
INVENTED = ("tomas", "promise", "I'll also present it to the board.")
NOT_MINE = ("climbing", "promise", "I'll book the wall for seven tonight.")


def document():
    return deepcopy(RULEBOOK.document)


def finds(*claims):
    listed = [
        {"item": NUMBERS.get(item, item), "kind": kind, "quote": quote, "summary": f"About {item}."}
        for item, kind, quote in claims
    ]
    return words(json.dumps({"findings": listed}))
