"""A shop for browsers, on loopback. Searching reads, and only placing an order writes."""

from dataclasses import dataclass
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Any
from urllib.parse import parse_qsl, urlsplit

PRODUCTS = {
    "kettle": ("Blue kettle", "24.00"),
    "teapot": ("Glass teapot", "18.50"),
    "mugs": ("Four blue mugs", "12.00"),
}
DELIVERIES = ("Standard", "Collect in person")

_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>
<style>body {{ font: 20px/1.6 sans-serif; max-width: 40em; margin: 2em auto }} label {{ display: block }}
input, select, button {{ font: inherit; margin: .3em 0 }}</style>
<a href="/">The Tea Shop</a><h1>{title}</h1>{body}</html>"""
_SEARCH = '<form action="/search"><label>Product <input name="q"></label><button>Search</button></form>'
_ORDER = """<form method="post" action="/orders"><p>{name}, £{price} each.</p>
<input type="hidden" name="product" value="{key}"><input type="hidden" name="price" value="{price}">
<label>Quantity <input name="quantity" type="number" min="1" max="9" value="1" required></label>
<label>Delivery <select name="delivery">{options}</select></label><button>Place order</button></form>"""


@dataclass(frozen=True)
class Order:
    product: str
    quantity: int
    delivery: str


class WebShop(ThreadingHTTPServer):
    """The shop's server, which runs in a daemon thread. Port 0 picks any free port."""

    def __init__(self, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.products, self.orders = dict(PRODUCTS), list[Order]()
        Thread(target=self.serve_forever, args=(0.1,), name="demo-shop", daemon=True).start()

    def __exit__(self, *failure: object) -> None:
        self.shutdown()
        self.server_close()

    def page(self, path: str, query: dict[str, str]) -> tuple[str, str] | None:
        """The title and body of the page at `path`, if there is one."""
        match path.split("/")[1:]:
            case [""]:
                return "Welcome", _SEARCH
            case ["search"]:
                return "Results", f"{_SEARCH}<ul>{self._found(query.get('q', ''))}</ul>"
            case ["products", key] if key in self.products:
                name, price = self.products[key]
                options = "".join(f"<option>{one}</option>" for one in DELIVERIES)
                return name, _ORDER.format(key=key, name=name, price=price, options=options)
            case ["orders", number] if number in map(str, range(1, len(self.orders) + 1)):
                order = self.orders[int(number) - 1]
                what = f"{order.quantity} of {self.products[order.product][0]}. Delivery: {order.delivery}."
                return f"Order {number} is placed", f"<p>{what}</p>"
        return None

    def order(self, form: dict[str, str]) -> int | None:
        """Places an order and returns its number, or None if the form is wrong or the price has changed."""
        key, quantity, delivery = (form.get(name, "") for name in ("product", "quantity", "delivery"))
        if key not in self.products or self.products[key][1] != form.get("price"):
            return None
        if quantity not in list("123456789") or delivery not in DELIVERIES:
            return None
        self.orders.append(Order(key, int(quantity), delivery))
        return len(self.orders)

    def _found(self, words: str) -> str:
        found = [
            f'<li><a href="/products/{key}">{name}</a>, £{price}</li>'
            for key, (name, price) in self.products.items()
            if all(word in name.lower() for word in words.lower().split())
        ]
        return "".join(found) or f"<li>Nothing matches {escape(words)}.</li>"


class _Handler(BaseHTTPRequestHandler):
    server: WebShop

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        page = self.server.page(url.path, dict(parse_qsl(url.query)))
        self._send(200 if page else 404, *page or ("No such page", ""))

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        body = self.rfile.read(int(length)) if length.isdecimal() and len(length) < 5 else b""
        form = dict(parse_qsl(body.decode(errors="replace")))
        if self.path == "/orders" and (number := self.server.order(form)):
            self._send(303, "Thank you", "", location=f"/orders/{number}")
        else:
            self._send(400, "Nothing was ordered", "<p>The form is wrong, or the price has changed.</p>")

    def _send(self, status: int, title: str, body: str, location: str = "") -> None:
        content = _PAGE.format(title=title, body=body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(content)))
        if location:
            self.send_header("Location", location)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:
        """Stay quiet."""
