"""Models and webhooks behind proxies on loopback. Every name under `.test` is loopback too."""

import os
import select
import socket
import threading
from contextlib import suppress
from dataclasses import replace
from socketserver import BaseRequestHandler, ThreadingTCPServer

import httpx2
import pytest

from rules_app.integrations.connections.transport import exchange, prepare
from rules_app.integrations.webhooks.services import save_webhook, send_test
from rules_app.language import Dialogue, Model, understand
from rules_app.models import Connection
from rules_app.models.webhooks import Delivery, Webhook
from rules_app.outbound import goes_directly
from tests.agents import run_jobs
from tests.language.books import desk
from tests.language.model_server import ModelServer, understood
from tests.processes import free_port


class Relay(BaseRequestHandler):
    """Speaks HTTP and SOCKS5, and passes everything to the one server behind it. It refuses a tunnel."""

    def handle(self):
        client, first = self.request, self.request.recv(65536)
        if first.startswith(b"\x05"):
            client.sendall(b"\x05\x00")
            self.server.seen.append(client.recv(65536))
            client.sendall(b"\x05\x00\x00\x01" + bytes(6))
            first = b""
        else:
            self.server.seen.append(first)
        if first.startswith(b"CONNECT"):
            client.sendall(b"HTTP/1.1 407 No\r\nContent-Length: 0\r\n\r\n")
            return
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.server.behind)) as behind:
            behind.sendall(first)
            while ready := select.select([client, behind], [], [], 5)[0]:
                if not (data := ready[0].recv(65536)):
                    break
                (behind if ready[0] is client else client).sendall(data)


@pytest.fixture
def server(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest, **more: resolve("127.0.0.1", *rest, **more))
    with ModelServer(understood("track")) as server:
        server.far = server.url.replace("127.0.0.1", "api.far.test")
        yield server


@pytest.fixture
def proxy(server):
    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as proxy:
        proxy.daemon_threads, proxy.seen = True, []
        proxy.behind = int(server.url.split(":")[2].split("/")[0])
        proxy.place = f"127.0.0.1:{proxy.server_address[1]}"
        threading.Thread(target=proxy.serve_forever, args=[0.005], daemon=True).start()
        yield proxy
        proxy.shutdown()


def ask(server, address):
    return understand(desk(), "hi", Dialogue(), Model([replace(server.endpoint(), base_url=address)], 30))


def notify(address):
    save_webhook(actor="root", webhook=(webhook := Webhook()), name="Pager", url=address, events=[])
    send_test(actor="root", webhook=webhook)
    run_jobs()
    return Delivery.objects.get(webhook=webhook)


@pytest.mark.parametrize(
    ("variable", "prefix"),
    [("http_proxy", "http://"), ("HTTP_PROXY", ""), ("all_proxy", "socks5://"), ("ALL_PROXY", "socks5h://")],
)
def test_a_model_is_called_through_the_proxy(server, proxy, monkeypatch, variable, prefix):
    monkeypatch.setenv(variable, prefix + proxy.place)
    assert ask(server, server.far).intent == "track"
    assert [b"api.far.test" in seen for seen in proxy.seen] == [True]


@pytest.mark.parametrize("prefix", ["http://", "socks5://"])
def test_a_webhook_goes_through_the_proxy_and_a_connection_does_not(db, server, proxy, monkeypatch, prefix):
    monkeypatch.setenv("all_proxy", prefix + proxy.place)
    request = prepare(Connection(base_url=server.far), "POST", "", b"{}")
    assert (exchange([request], seconds=30, limit=9999)[0].status, proxy.seen) == (200, [])
    assert (notify(server.url).delivered, proxy.seen) == (True, [])
    assert (notify(server.far).delivered, len(proxy.seen)) == (True, 1)


@pytest.mark.parametrize(
    ("host", "no_proxy", "is_direct"),
    [
        ("127.0.0.1", "", True),
        ("localhost", "", True),
        ("api.far.test", "*", True),
        ("api.far.test", "other.test, far.test", True),
        ("api.far.test", "*.far.test", True),
        ("api.far.test", "[::1],10.0.0.0/8,.FAR.test", True),
        ("api.far.test", "ar.test,api.far.test:1", False),
        ("localhost.far.test", "", False),
    ],
)
def test_loopback_and_no_proxy_go_directly(server, proxy, monkeypatch, host, no_proxy, is_direct):
    monkeypatch.setenv("all_proxy", f"socks5://{proxy.place}")
    monkeypatch.setenv("no_proxy", no_proxy)
    assert ask(server, server.url.replace("127.0.0.1", host)).intent == "track"
    assert (proxy.seen == []) == is_direct


@pytest.mark.parametrize(
    ("host", "is_direct"), [("10.1.2.3", True), ("11.1.2.3", False), ("[::1]", True), ("[fd00::1]", True)]
)
def test_no_proxy_takes_networks(host, is_direct):
    assert goes_directly(httpx2.URL(f"https://{host}/"), "10.0.0.0/8,fd00::/8") == is_direct


@pytest.mark.parametrize(
    ("setting", "why"),
    [
        ("socks4://jo:hush@{place}", "https_proxy is not an address like"),
        ("http://jo:hush@127.0.0.1:99999", "https_proxy is not an address like"),
        ("http://[hush", "https_proxy is not an address like"),
        ("http://jo:hush@{place}", "the proxy refused"),
        ("socks5://jo:hush@{place}", "the proxy refused"),
        ("socks5://jo:hush@127.0.0.1:{closed}", "proxy in https_proxy: no connection"),
    ],
)
def test_an_unusable_proxy_is_named_and_not_bypassed(server, proxy, monkeypatch, setting, why):
    monkeypatch.setenv("https_proxy", setting.format(place=proxy.place, closed=free_port()))
    understanding = ask(server, server.far.replace("http", "https"))
    assert understanding.model_unavailable
    assert why in understanding.failure
    assert "hush" not in understanding.failure
    assert ask(server, server.far).intent == "track"


def test_a_webhooks_page_names_an_unusable_proxy(db, server, monkeypatch):
    monkeypatch.setenv("all_proxy", "ftp://127.0.0.1")
    assert "all_proxy is not an address like" in notify(server.far).result
    assert server.requests == []
