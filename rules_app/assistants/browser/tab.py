"""One page of a browser, read where its own scripts cannot interfere."""

import json
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .echoes import Hider
from .traffic import Data, Traffic

if TYPE_CHECKING:
    from playwright.sync_api import Page

NO_FILES = "The browser neither downloads nor uploads files."
_SCRIPT = Path(__file__).with_name("page.js").read_text(encoding="utf-8")
_UNREADABLE = ("IFRAME", "FRAME", "CANVAS", "EMBED", "OBJECT")


class Declined(Exception):
    """Nothing was done, and the message says why."""


class Tab:
    def __init__(self, page: "Page", traffic: Traffic) -> None:
        self.page, self._traffic = page, traffic
        self.channel = page.context.new_cdp_session(page)
        self.frame: str = self.channel.send("Page.getFrameTree")["frameTree"]["frame"]["id"]
        self.inner_frames: set[str] = set()
        self.channel.on("Page.frameAttached", lambda event: self.inner_frames.add(event["frameId"]))
        self.channel.on("Page.frameRequestedNavigation", self._expect_load)
        self.channel.on("Page.windowOpen", self._expect_load)
        self.channel.on("Page.navigatedWithinDocument", lambda _: setattr(traffic, "load_expected", False))
        self.channel.send("Page.enable")
        page.on("download", lambda _: traffic.permit.note_blocked(NO_FILES, is_load=True))

    def _expect_load(self, event: Data) -> None:
        is_ours = event.get("frameId", self.frame) == self.frame
        self._traffic.load_expected |= is_ours and event["url"].startswith("http")

    def call(self, name: str, *arguments: Any) -> Any:
        """A function of `page.js`."""
        world = self.channel.send(
            "Page.createIsolatedWorld", {"frameId": self.frame, "worldName": "interlock"}
        )
        ours = f"(globalThis[Symbol.for('interlock')] ??= (\n{_SCRIPT}))"
        answer = self.channel.send(
            "Runtime.evaluate",
            {
                "expression": f"{ours}.{name}(...{json.dumps(arguments)})",
                "contextId": world["executionContextId"],
                "returnByValue": True,
                "awaitPromise": True,
                "userGesture": name == "act",
            },
        )
        if "exceptionDetails" in answer:
            raise RuntimeError(f"{name} failed in the page")
        return answer["result"].get("value")

    def screenshot(self, hider: Hider, *, cover_unreadable: bool) -> str:
        """A JPEG in base64. Values are covered in the picture, so the page cannot move the covers."""
        before = self._boxes(hider, cover_unreadable)
        image: str = self.channel.send("Page.captureScreenshot", {"format": "jpeg", "quality": 60})["data"]
        after = self._boxes(hider, cover_unreadable)
        if before != after:
            return ""  # One of them moved, so it could be anywhere.
        return str(self.call("cover", image, after)) if after else image

    def _boxes(self, hider: Hider, cover_unreadable: bool) -> list[list[float]]:
        if not hider:
            return []
        snapshot = self.channel.send("DOMSnapshot.captureSnapshot", {"computedStyles": []})
        document, strings = snapshot["documents"][0], [*snapshot["strings"], ""]
        layout, nodes = document["layout"], document["nodes"]
        whole = set(_holding(nodes, strings, hider))
        if cover_unreadable or len(snapshot["documents"]) > 1:
            whole |= {at for at, name in enumerate(nodes["nodeName"]) if strings[name].upper() in _UNREADABLE}
        texts = [strings[text] for text in layout["text"]]
        spans, ends = hider.spans("".join(texts)), accumulate(map(len, texts))
        left, top = document.get("scrollOffsetX", 0), document.get("scrollOffsetY", 0)
        return [
            [x - left, y - top, width, height]
            for node, (x, y, width, height), text, end in zip(
                layout["nodeIndex"], layout["bounds"], texts, ends, strict=True
            )
            if node in whole
            or (text and any(end - len(text) < stop and start < end for start, stop in spans))
        ]


def _holding(nodes: Data, strings: list[str], hider: Hider) -> Iterator[int]:
    """The nodes that may show a value without laying it out as text: fields, lists and pictures."""
    names, parents = nodes["nodeName"], nodes["parentIndex"]
    for values in (nodes["inputValue"], nodes["textValue"]):
        pairs = zip(values["index"], values["value"], strict=True)
        yield from (node for node, value in pairs if hider.spans(strings[value]))
    for node, attributes in enumerate(nodes["attributes"]):
        shows = strings[names[node]] in ("INPUT", "TEXTAREA", "IMG")
        if shows and any(hider.spans(strings[text]) for text in attributes[1::2]):
            yield node
        parent = parents[node]
        if strings[names[parent]] == "OPTION" and hider.spans(strings[nodes["nodeValue"][node]]):
            yield from (parents[parent], parents[parents[parent]])
