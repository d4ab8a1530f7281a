"""One browser tab. It is read from an isolated world, where the page's own scripts cannot interfere."""

import json
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .redaction import Redactor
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
        is_this_frame = event.get("frameId", self.frame) == self.frame
        self._traffic.load_expected |= is_this_frame and event["url"].startswith("http")

    def call(self, name: str, *arguments: Any) -> Any:
        """Calls a function of `page.js`."""
        world = self.channel.send(
            "Page.createIsolatedWorld", {"frameId": self.frame, "worldName": "interlock"}
        )
        script = f"(globalThis[Symbol.for('interlock')] ??= (\n{_SCRIPT}))"
        answer = self.channel.send(
            "Runtime.evaluate",
            {
                "expression": f"{script}.{name}(...{json.dumps(arguments)})",
                "contextId": world["executionContextId"],
                "returnByValue": True,
                "awaitPromise": True,
                "userGesture": name == "act",
            },
        )
        if "exceptionDetails" in answer:
            raise RuntimeError(f"{name} failed in the page")
        return answer["result"].get("value")

    def screenshot(self, redactor: Redactor, *, cover_unreadable: bool) -> str:
        """A JPEG in base64. Secrets are blacked out in the image and not in the page, which could undo it."""
        before = self._boxes(redactor, cover_unreadable)
        image: str = self.channel.send("Page.captureScreenshot", {"format": "jpeg", "quality": 60})["data"]
        after = self._boxes(redactor, cover_unreadable)
        if before != after:
            return ""  # A secret moved during the capture, so it could be anywhere in the image.
        return str(self.call("cover", image, after)) if after else image

    def _boxes(self, redactor: Redactor, cover_unreadable: bool) -> list[list[float]]:
        if not redactor:
            return []
        snapshot = self.channel.send("DOMSnapshot.captureSnapshot", {"computedStyles": []})
        document, strings = snapshot["documents"][0], [*snapshot["strings"], ""]
        layout, nodes = document["layout"], document["nodes"]
        whole = set(_nodes_showing_secrets(nodes, strings, redactor))
        if cover_unreadable or len(snapshot["documents"]) > 1:
            whole |= {at for at, name in enumerate(nodes["nodeName"]) if strings[name].upper() in _UNREADABLE}
        texts = [strings[text] for text in layout["text"]]
        spans, ends = redactor.spans("".join(texts)), accumulate(map(len, texts))
        left, top = document.get("scrollOffsetX", 0), document.get("scrollOffsetY", 0)
        return [
            [x - left, y - top, width, height]
            for node, (x, y, width, height), text, end in zip(
                layout["nodeIndex"], layout["bounds"], texts, ends, strict=True
            )
            if node in whole
            or (text and any(end - len(text) < stop and start < end for start, stop in spans))
        ]


def _nodes_showing_secrets(nodes: Data, strings: list[str], redactor: Redactor) -> Iterator[int]:
    """The nodes that may show a secret other than as laid-out text: inputs, lists and images."""
    names, parents = nodes["nodeName"], nodes["parentIndex"]
    for values in (nodes["inputValue"], nodes["textValue"]):
        pairs = zip(values["index"], values["value"], strict=True)
        yield from (node for node, value in pairs if redactor.spans(strings[value]))
    for node, attributes in enumerate(nodes["attributes"]):
        shows = strings[names[node]] in ("INPUT", "TEXTAREA", "IMG")
        if shows and any(redactor.spans(strings[text]) for text in attributes[1::2]):
            yield node
        parent = parents[node]
        if strings[names[parent]] == "OPTION" and redactor.spans(strings[nodes["nodeValue"][node]]):
            yield from (parents[parent], parents[parents[parent]])
