"""Chromium's only route to the network: a proxy on loopback that connects only to the allowed origins."""

import select
import socket
from collections.abc import Callable
from contextlib import suppress
from http.client import HTTPException, parse_headers
from socketserver import StreamRequestHandler, ThreadingTCPServer
from threading import Thread
from urllib.parse import urlsplit

SILENCE_SECONDS = 120
_CHUNK = 65536
_SOCKS = b"\x05"
_REPLACED_HEADERS = ("connection", "proxy-connection", "upgrade", "host")


class Proxy(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, allows: Callable[[str], bool]) -> None:
        super().__init__(("127.0.0.1", 0), _Relay)
        self.allows, self.port = allows, self.server_address[1]
        Thread(target=self.serve_forever, args=(0.2,), name="browser-proxy", daemon=True).start()

    @property
    def arguments(self) -> list[str]:
        """Chromium's flags. WebSockets go to the SOCKS proxy, and fail because this proxy refuses SOCKS."""
        here = f"127.0.0.1:{self.port}"
        return [
            f"--proxy-server=http={here};https={here};socks=socks5://{here}",
            "--proxy-bypass-list=<-loopback>",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "--disable-quic",
            "--webrtc-ip-handling-policy=disable_non_proxied_udp",
            "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
        ]

    def stop(self) -> None:
        self.shutdown()
        self.server_close()


class _Relay(StreamRequestHandler):
    server: Proxy
    timeout = SILENCE_SECONDS

    def handle(self) -> None:
        with suppress(OSError, ValueError, HTTPException):
            if (first := self.rfile.read(1)) != _SOCKS:
                method, target, _ = (first + self.rfile.readline(_CHUNK)).decode("latin-1").split()
                self._serve(method, target, parse_headers(self.rfile).items())

    def _serve(self, method: str, target: str, headers: list[tuple[str, str]]) -> None:
        tunnel = method == "CONNECT"
        url = f"https://{target}" if tunnel else target
        parts = urlsplit(url)
        if not self.server.allows(url) or (parts.scheme == "https") != tunnel:
            return self._answer("403 Forbidden", "This origin is not allowed.")
        try:
            site = socket.create_connection((parts.hostname, parts.port or (443 if tunnel else 80)), 30)
        except OSError:
            return self._answer("502 Bad Gateway", "The site cannot be reached.")
        with site:
            site.settimeout(SILENCE_SECONDS)
            if tunnel:
                return self._tunnel(site)
            kept = [f"{name}: {value}" for name, value in headers if name.lower() not in _REPLACED_HEADERS]
            path = url.removeprefix(f"http://{parts.netloc}") or "/"
            head = [f"{method} {path} HTTP/1.1", f"Host: {parts.netloc}", "Connection: close", *kept, "", ""]
            length = next((int(value) for name, value in headers if name.lower() == "content-length"), 0)
            return self._forward(site, "\r\n".join(head).encode("latin-1"), length)

    def _forward(self, site: socket.socket, head: bytes, length: int) -> None:
        """Forwards one request and closes the connection, since the next could be for another origin."""
        site.sendall(head)
        while length > 0 and (chunk := self.rfile.read(min(length, _CHUNK))):
            site.sendall(chunk)
            length -= len(chunk)
        with site.makefile("rb") as answer:
            status = b""
            with suppress(OSError):
                status = answer.readline(_CHUNK)
            if not status:
                # With no response, Chromium would assume a stale connection and send the request again.
                return self._answer("502 Bad Gateway", "The site did not answer.")
            self.wfile.write(status + b"Connection: close\r\n")
            while chunk := answer.read1(_CHUNK):
                self.wfile.write(chunk)
        return None

    def _tunnel(self, site: socket.socket) -> None:
        self.wfile.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
        other = {site: self.connection, self.connection: site}
        poll = select.poll()
        for end in other:
            poll.register(end, select.POLLIN)
        while ready := {number for number, _ in poll.poll(1000 * SILENCE_SECONDS)}:
            for end in (end for end in other if end.fileno() in ready):
                if not (chunk := end.recv(_CHUNK)):
                    return
                other[end].sendall(chunk)

    def _answer(self, status: str, words: str) -> None:
        head = f"HTTP/1.1 {status}\r\nContent-Type: text/plain\r\nContent-Length: {len(words)}"
        self.wfile.write(f"{head}\r\nConnection: close\r\n\r\n{words}".encode())
