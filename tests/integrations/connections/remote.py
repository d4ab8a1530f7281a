"""A server on loopback, set up as the connection `remote`. A test sets how it will `behave`."""

import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.agents import connect


class Remote(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.server.seen.append((self.path, self.headers))
        with suppress(ConnectionError):
            self.server.behave(self)

    def do_POST(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.bodies.append(self.body)
        self.do_GET()

    def answer(self, status=200, body=b"{}", **headers):
        self.send_response(status)
        for name, value in (headers | {"Content_Length": len(body)}).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def drip(self, start):
        self.wfile.write(start)
        for _ in range(200):
            self.wfile.write(b" ")
            time.sleep(0.05)

    def hang_up(self):
        self.close_connection = True

    def log_message(self, *arguments):
        pass


@contextmanager
def serving_remote():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Remote)
    server.seen, server.bodies, server.behave = [], [], Remote.answer
    server.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    connect("remote", server.url + "/api/", credential="Bearer s3cret-token")
    yield server
    server.shutdown()
    server.server_close()
