"""A scripted model that understands `Please INTENT ORDER`, and can be made slow or broken."""

import re
import time
from random import Random

from tests.language import model_server as script

from .shop import DEADLINE


class Model(script.ModelServer):
    """`trouble` is empty, `slow` or `broken`."""

    def __init__(self, seed: int) -> None:
        super().__init__()
        self.trouble, self._chance = "", Random(seed)

    def answer(self, request: script.Request) -> script.Reply:
        if self.trouble == "slow":
            time.sleep(self._chance.uniform(0, 1.5 * DEADLINE))
        if self.trouble == "broken" and self._chance.random() < 0.7:
            return self._chance.choice(
                (
                    script.error(),
                    script.rate_limited(1),
                    script.broken_json(),
                    script.disconnect(),
                    script.drip(),
                )
            )
        if not request.format:
            return script.words("That is done.")
        wishes = re.findall(r"Please (\w+) ([AL]\d{7})", request.body["messages"][-1]["content"])
        return script.understood(wishes[-1][0], order_id=wishes[-1][1]) if wishes else script.understood(None)
