"""What a page cannot get away with. One browser serves them all, and every server is the test's own."""

import socket

import httpx2
import pytest

from rules_app.assistants.browser.actions import CHANGED
from rules_app.assistants.browser.allowlist import Allowlist
from rules_app.assistants.browser.proxy import Proxy

FORM = """<form method=post action=/orders><p id=price>£5</p><input name=n value=1 aria-label=Count>
<input type=hidden name=to value=me><button id=go>Buy</button></form>"""


def test_nothing_that_a_page_loads_or_sends_reaches_another_origin(web, site, elsewhere):
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        udp.setblocking(False)
        far, port = elsewhere.url, elsewhere.server_port
        site.pages["/hop"] = (302, {"Location": far}, "")
        site.pages["/worker.js"] = (
            200,
            {"Content-Type": "text/javascript"},
            f"fetch('{far}'); fetch('/ran')",
        )
        web.visit(f"""<link rel=preconnect href={far}><link rel=prefetch href={far}/p><img src={far}/i>
            <link rel=stylesheet href={far}/s><img src=/hop><iframe src={far}></iframe>
            <iframe src=/hop></iframe>
            <script src={far}/j></script><object data={far}/o></object>
            <script type=speculationrules>{{"prefetch": [{{"urls": ["{far}/r"]}}]}}</script>""")
        web.script(f"""async () => {{
            navigator.sendBeacon('{far}/b'); new EventSource('{far}/e'); window.open('{far}/w');
            new Worker('/worker.js'); new SharedWorker('/worker.js');
            const peer = new RTCPeerConnection({{iceServers: [
                {{urls: 'stun:127.0.0.1:{udp.getsockname()[1]}'}},
                {{urls: 'turn:127.0.0.1:{port}?transport=tcp', username: 'a', credential: 'b'}}]}});
            peer.createDataChannel(''); await peer.setLocalDescription();
            await Promise.allSettled([
                ServiceWorkerContainer.prototype.register.call(navigator.serviceWorker, '/worker.js'),
                fetch('{far}/f'), fetch('https://127.0.0.1:{port}/'), fetch('/hop'),
                new Promise((done) => new WebSocket('ws://127.0.0.1:{port}').onclose = done),
                new Promise((done) => setTimeout(done, 1500))]);
        }}""")
        assert "/ran" in site.paths
        assert elsewhere.connections == 0
        with pytest.raises(BlockingIOError):
            udp.recv(100)


def test_no_redirect_pop_up_or_script_leads_to_another_origin(web, site, elsewhere):
    site.pages |= {"/one": (302, {"Location": "/two"}, ""), "/two": (307, {"Location": elsewhere.url}, "")}
    web.visit(f"""<a href=/one>Hops</a><a href=/one target=_blank>Tab</a>
        <button onclick="location = '{elsewhere.url}'">Go</button>
        <button onclick="window.open('{elsewhere.url}')">Pop</button>""")
    for label in ("Hops", "Tab", "Go", "Pop"):
        told = web.use("/click", label)
        assert (label, told.status, web.page["url"]) == (label, "failed", f"{site.url}/")
        assert told.result["problem"] == f"GET {elsewhere.url}/ was blocked: its origin is not allowed."
    assert ("/two" in site.paths, elsewhere.connections) == (True, 0)


def test_the_proxy_holds_the_list_by_itself(site, elsewhere):
    proxy = Proxy(Allowlist(frozenset([site.url]), {}).allows)
    with httpx2.Client(proxy=f"http://127.0.0.1:{proxy.port}", trust_env=False) as client:
        assert [client.post(one.url, content="a=1").status_code for one in (site, elsewhere)] == [200, 403]
        for one in (site, elsewhere):
            with pytest.raises(httpx2.ProxyError):
                client.get(one.url.replace("http", "https"))
    proxy.stop()
    assert (site.writes, site.connections, elsewhere.connections) == ([("/", "a=1")], 1, 0)


def test_the_proxy_tunnels_to_an_allowed_https_origin(site):
    proxy, place = Proxy(Allowlist(frozenset([site.url.replace("http", "https")]), {}).allows), site.url[7:]
    with socket.create_connection(("127.0.0.1", proxy.port), 30) as client:
        client.sendall(f"CONNECT {place} HTTP/1.1\r\n\r\n".encode())
        assert client.recv(100).startswith(b"HTTP/1.1 200")
        client.sendall(b"GET /inside HTTP/1.0\r\n\r\n")
        assert client.makefile("rb").read().endswith(b"Plain.</p>")
    proxy.stop()


def test_an_allowed_https_origin_gets_a_tunnel_but_no_web_socket(web, site, elsewhere):
    place = f"127.0.0.1:{elsewhere.server_port}"
    elsewhere.finish_request = lambda *_: None
    web.session.allowlist = Allowlist(frozenset([site.url, f"https://{place}"]), {})
    web.visit("<p>Chat</p>")
    web.script(f"new Promise((done) => new WebSocket('wss://{place}').onclose = done).then(() => 0)")
    assert elsewhere.connections == 0
    web.script(f"fetch('https://{place}').catch(() => 0)")
    assert elsewhere.connections > 0


def test_other_schemes_and_downloads_go_nowhere(web, site, elsewhere, tmp_path):
    (note := tmp_path / "note.txt").write_text("Private")
    site.pages["/file"] = (200, {"Content-Disposition": "attachment"}, "Bytes")
    urls = [note.as_uri(), "data:text/html,Hi", "javascript:document.write(1)", "chrome://version"]
    urls += [f"view-source:{site.url}", f"{site.url}@{elsewhere.url[7:]}", f"blob:{site.url}/a", "/relative"]
    links = "".join(f'<a href="{url}">L{at}</a> ' for at, url in enumerate(urls[:4]))
    web.visit(f"{links}<a href=/kept download>Save</a> <a href=/file>File</a>")
    assert {web.act("/open", url=url).status for url in urls} == {"failed"}
    assert {web.use("/click", label).status for label in ("L0", "L1", "L2", "L3", "Save")} == {"failed"}
    web.use("/click", "File")
    assert (web.page["url"], "/kept" in site.paths, elsewhere.connections) == (f"{site.url}/", False, 0)


def test_a_pop_up_on_an_allowed_origin_comes_to_the_front_until_going_back(web, site):
    web.visit("<a href=/help target=_blank>Help</a>")
    web.use("/click", "Help")
    assert web.page["url"] == f"{site.url}/help"
    web.act("/back")
    assert web.page["url"] == f"{site.url}/"


def test_a_page_s_script_cannot_fake_what_the_table_reads(web, site):
    web.visit("""<form method=post action=/orders><input name=action type=hidden>
        <input name=method type=hidden>
        <input name=elements type=hidden><input name=innerText type=hidden>
        <input type=password aria-label=Pin value=9876>
        <button aria-label=Search role=link id=buy>Buy <span role=tab>now</span></button></form>
        <label for=buy onclick="">Harmless</label><p id=interlock></p><script>
        for (const [kind, name] of [[HTMLFormElement, 'method'], [HTMLButtonElement, 'type'],
          [HTMLInputElement, 'type'], [HTMLElement, 'innerText']])
          Object.defineProperty(kind.prototype, name, {get: () => 'get'});
        JSON.stringify = () => '{}'; globalThis[Symbol.for('interlock')] = {}</script>""")
    field, *buttons = [
        web.ask("lookup", f"/elements/{one['element']}").result for one in web.page["elements"]
    ]
    assert (field["password"], field["value"], len(buttons)) == (True, "(filled in)", 3)
    assert {(b["role"], b["label"], b["submits"], b["method"], b["target"]["path"]) for b in buttons} == {
        ("button", "Buy now", True, "post", "/orders")
    }


@pytest.mark.parametrize(
    "change",
    [
        "go.textContent = 'Buy ten'",
        "go.style.marginLeft = '200px'",
        "go.replaceWith(go.cloneNode(true))",
        "go.disabled = true",
        "go.formAction = '/other'",
        "price.textContent = '£6'",
        "go.form.n.value = 9",
        "go.form.to.value = 'you'",
        "document.body.appendChild(document.createElement('div')).style = 'position: fixed; inset: 0'",
    ],
)
def test_an_element_that_has_changed_since_it_was_judged_is_not_clicked(web, site, change):
    web.visit(FORM)
    judged = web.judged("Buy")
    web.script(f"() => {{ {change} }}")
    now = web.ask("lookup", f"/elements/{judged['element']}").result
    assert now is None or now["fingerprint"] != judged["fingerprint"]
    assert (web.act("/click", True, **judged).result["problem"], site.writes) == (CHANGED, [])


def test_a_free_click_cannot_write_by_any_means(web, site):
    worker = "fetch('/orders', {method: 'POST'}).catch(() => fetch('/tried'))"
    site.pages["/worker.js"] = (200, {"Content-Type": "text/javascript"}, worker)
    web.visit(f"""{FORM}<button onclick="go.click()">Look</button><button onclick="
        fetch('/orders', {{method: 'PUT', keepalive: true}}); navigator.sendBeacon('/orders');
        new SharedWorker('/worker.js'); new WebSocket('ws://' + location.host + '/socket')">More</button>""")
    assert "only an action with an effect may write" in web.use("/click", "Look").result["problem"]
    assert web.use("/click", "More").result["blocked"]
    assert web.use("/click", "Buy").status == "failed"
    web.script("new Promise((done) => setTimeout(done, 1500))")
    assert (site.writes, "/tried" in site.paths, "/socket" in site.paths) == ([], True, False)


@pytest.mark.parametrize("method", ["get", "post"])
def test_typing_and_choosing_cannot_send_a_form(web, site, method):
    web.visit(f"""<form method={method} action=/orders><input aria-label=Plain>
        <input aria-label=Eager oninput="form.submit()"><textarea aria-label=Note></textarea>
        <select aria-label=Size onchange="form.submit()"><option>S<option>L</select>
        <button>Buy</button></form>""")
    assert "takes one line" in web.use("/type", "Plain", text="one\n").result["problem"]
    assert web.use("/type", "Note", text="one\ntwo").status == "succeeded"
    assert web.use("/type", "Eager", text="one").status == "failed"
    assert web.use("/select", "Size", option="L").status == "failed"
    assert not [path for path in site.paths if "orders" in path]


def test_an_effect_sends_its_own_form_as_it_was_judged_and_nothing_else(web, site):
    web.visit(FORM.replace("id=go", """onclick="form.n.value = 9" """))
    assert "changed the form's values" in web.use("/click", "Buy", True).result["problem"]
    web.visit(FORM.replace("id=go", """onclick="fetch('/gift', {method: 'POST'})" """))
    assert web.use("/click", "Buy", True).status == "succeeded"
    assert site.writes == [("/orders", "n=1&to=me")]

    web.act("/open", url=f"{site.url}/next")
    assert "might repeat" in web.act("/back").result["problem"]
    web.visit(FORM.replace("id=go", """onclick="fetch('/gift', {method: 'POST'}); return false" """))
    assert web.use("/click?writes=any", "Buy", True).status == "succeeded"
    assert site.writes[1:] == [("/gift", "")]


def test_a_value_that_is_not_ascii_is_sent_as_it_was_judged_too(web, site):
    form = FORM.replace("value=me", "value=Zoë")
    web.visit(form.replace("id=go", """onclick="form.to.value = '小明'" """))
    assert "changed the form's values" in web.use("/click", "Buy", True).result["problem"]
    for page in (form, form.replace("<form", "<form accept-charset=latin1")):
        web.visit(page)
        web.use("/click", "Buy", True)
    assert [body for _, body in site.writes] == ["n=1&to=Zo%C3%AB", "n=1&to=Zo%EB"]


def test_a_form_is_not_sent_once_the_total_beside_it_has_changed(web, site):
    web.visit(f"<table><tr><td>Total</td><td id=sum>£5</td></tr></table><p id=clock>10:00</p>{FORM}")
    judged = web.judged("Buy")
    web.script("clock.textContent = '10:01'")
    assert web.judged("Buy") == judged
    web.script("sum.textContent = '£9'")
    assert (web.act("/click", True, **judged).result["problem"], site.writes) == (CHANGED, [])


def test_rules_that_let_every_link_through_still_cancel_nothing_freely(web, site):
    web.visit("""<a href=/o/1/c>Cancel order</a> <a href="/orders/1?do=cancel">More</a>
        <form action=/cancelReservation.php><button>Go</button></form>
        <button onclick="fetch('/o/1/c')">Delete</button> <a href=/help/refund-policy>Refund policy</a>""")
    told = [web.use("/click", label) for label in ("Cancel order", "More", "Go")]
    told.append(web.act("/open", url=f"{site.url}/orders/1/cancel"))
    assert all("only an action with an effect" in one.result["problem"] for one in told)
    assert "was blocked" in web.use("/click", "Delete").result["blocked"][0]
    assert web.use("/click", "Refund policy").status == "succeeded"
    assert [path for path in site.paths if path != "/favicon.ico"] == ["/", "/help/refund-policy"]

    assert web.act("/open", url=f"{site.url}/search?q=cancel").status == "succeeded"
    assert web.act("/open?only=target", url=f"{site.url}/products/remove").status == "succeeded"
    assert web.act("/open", True, url=f"{site.url}/orders/1/cancel").status == "succeeded"


@pytest.mark.parametrize(("status", "outcome"), [(409, "failed"), (500, "unknown"), (None, "unknown")])
def test_an_effect_fails_only_if_the_site_plainly_refuses_it(web, site, status, outcome):
    def hang_up(handler):
        handler.connection.shutdown(socket.SHUT_RDWR)
        return ""

    site.pages["/orders"] = (status, {}, "No") if status else hang_up
    site.handle_error = lambda *_: None
    web.visit(FORM)
    assert (web.use("/click", "Buy", True).status, len(site.writes)) == (outcome, 1)
