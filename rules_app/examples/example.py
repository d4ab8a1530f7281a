"""An example: a rulebook, and the demo shop behind its connection."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from .shop import Data, Handler, Shop


@dataclass(frozen=True)
class Example:
    """`folder` holds `rulebook.yaml` and `data.json`. `prepare` completes that data as a shop opens."""

    slug: str
    connection: str
    folder: Path
    routes: Mapping[str, Handler]
    prepare: Callable[[Data], Data] = lambda data: data

    @property
    def rulebook(self) -> Path:
        return self.folder / "rulebook.yaml"

    def make_shop(self, data: Data | None = None) -> Shop:
        """A shop with fresh demo data, or with `data`, which it changes in place."""
        if data is None:
            data = self.prepare(json.loads((self.folder / "data.json").read_bytes()))
        return Shop(self.routes, data)
