"""Serving a demo shop over HTTP, on loopback."""

import json
import socket
import sys
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Any

from .shop import Answer, Request, Shop

MAX_BODY_BYTES = 1_000_000
_POLL_SECONDS = 0.02


class ShopServer(ThreadingHTTPServer):
    """A running shop, made by `start_shop`. As a context manager, it stops on exit."""

    request_queue_size = 256

    def __init__(self, shop: Shop, port: int) -> None:
        self.shop = shop
        self._connections: set[socket.socket] = set()
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"

    def stop(self) -> None:
        """Stop listening, and cut the connections that clients keep alive."""
        self.shutdown()
        self.server_close()
        for connection in self._connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def __exit__(self, *failure: object) -> None:
        self.stop()

    def process_request(self, request: Any, client_address: Any) -> None:
        self._connections.add(request)
        super().process_request(request, client_address)

    def shutdown_request(self, request: Any) -> None:
        self._connections.discard(request)
        super().shutdown_request(request)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Ignores clients that disconnect."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


def start_shop(shop: Shop, port: int = 0) -> ShopServer:
    """Serve `shop` from a daemon thread. Port 0 takes any free one."""
    server = ShopServer(shop, port)
    Thread(target=server.serve_forever, args=(_POLL_SECONDS,), name="demo-shop", daemon=True).start()
    return server


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: ShopServer

    def _serve(self) -> None:
        try:
            body = self._read_body()
        except (ValueError, RecursionError):
            self.close_connection = True
            self._send((400, {"error": "the body must be JSON, with a Content-Length of at most 1 MB"}))
        else:
            headers = {name.lower(): value for name, value in self.headers.items()}
            self._send(self.server.shop.answer(Request(self.command, self.path, body, headers)))

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def _read_body(self) -> Any:
        length = int(self.headers.get("Content-Length", 0))
        if not 0 <= length <= MAX_BODY_BYTES or "Transfer-Encoding" in self.headers:
            raise ValueError(length)
        return json.loads(self.rfile.read(length)) if length else None

    def _send(self, answer: Answer) -> None:
        status, body = answer
        content = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        if self.close_connection:
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:
        """Stay quiet: `Shop.requests` is the log."""
