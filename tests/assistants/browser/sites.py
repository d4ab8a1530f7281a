"""A site whose pages a test writes, and a model's way of finding elements."""

from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from tests.assistants.runs.library import briefing, call


class Site(ThreadingHTTPServer):
    """A page is HTML, or a status with headers and a body. `connections` counts silent ones too."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages, self.requests, self.connections = {}, [], 0
        Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *failure):
        self.shutdown()
        self.server_close()

    def verify_request(self, request, address):
        self.connections += 1
        return True

    @property
    def writes(self):
        return [(path, body) for method, path, body in self.requests if method != "GET"]

    @property
    def paths(self):
        return [path for _, path, _ in self.requests]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.server.requests.append((self.command, self.path, body))
        page = self.server.pages.get(self.path.partition("?")[0], "<p>Plain.</p>")
        page = page(self) if callable(page) else page
        status, headers, text = (200, {}, f"<!doctype html>{page}") if isinstance(page, str) else page
        self.send_response(status)
        for name, value in ({"Content-Type": "text/html; charset=utf-8"} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    do_POST = do_PUT = do_GET

    def log_message(self, *arguments):
        pass


def number_of(page, label):
    return next(one["element"] for one in page["elements"] if one["label"] == label)


def on(*actions):
    """A step of tools, each with its element's label in the page that the model is shown."""

    def step(body):
        page = briefing(body)["page"]
        return [call(name, element=number_of(page, label), **dict(*more)) for name, label, *more in actions]

    return step
