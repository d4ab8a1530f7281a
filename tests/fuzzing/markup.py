"""A page as a browser would take it: its elements, the text that it shows, and its forms."""

from dataclasses import dataclass, field
from html.parser import HTMLParser


@dataclass
class Form:
    target: str
    values: dict = field(default_factory=dict)


class Page(HTMLParser):
    """`shown` leaves out what stands in a box to be edited, and `typed` has that."""

    def __init__(self, source):
        super().__init__()
        self.elements, self.forms, self.shown, self.typed = [], [], "", ""
        self._form, self._box, self._list = Form(""), None, None
        self.feed(source)

    def handle_starttag(self, tag, pairs):
        self.elements.append((tag, given := {key: value or "" for key, value in pairs}))
        values, name = self._form.values, given.get("name")
        if tag == "form":
            self._form = Form(given.get("action") or given.get("hx-post") or "")
            self.forms.append(self._form)
        elif tag == "textarea":
            self._box = values[name] = [""]
        elif tag == "select":
            self._list = values[name] = []
        elif tag == "option" and self._list is not None and (not self._list or "selected" in given):
            self._list[:] = [given.get("value", "")]
        elif tag == "input" and name and given.get("type") != "file":
            self.typed += given.get("value", "")
            if given.get("type") not in ("checkbox", "radio"):
                values[name] = [given.get("value", "")]
            elif "checked" in given:
                values.setdefault(name, []).append(given.get("value", "on"))

    def handle_endtag(self, tag):
        self._box = None
        if tag == "select":
            self._list = None
        elif tag == "form":
            self._form = Form("")

    def handle_data(self, data):
        if self._box:
            self._box[0] += data.removeprefix("\n")
            self.typed += data
        else:
            self.shown += data

    @property
    def links(self):
        return [given[key] for _, given in self.elements for key in ("href", "hx-get") if key in given]
