"""The main job and every page of the examples, with the `interlock` that stands beside this Python.

Its argument is another Python, which has only the client.
"""

import re
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx2

from console.client import Client

INTERLOCK = Path(sys.executable).with_name("interlock")


def run(*arguments: str) -> str:
    return subprocess.run([INTERLOCK, *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout


def wait_for(web: httpx2.Client, server: subprocess.Popen[bytes]) -> None:
    while server.poll() is None:
        with suppress(httpx2.TransportError):
            web.get("/healthz").raise_for_status()
            return
        time.sleep(0.2)
    sys.exit("The server stopped.")


def refund(url: str) -> str:
    key = run("key", "create", "--agent", "refund-desk").strip()
    subprocess.run([sys.argv[1], Path(__file__).with_name("use_client.py"), url, key], check=True)
    client = Client(url, "refund-desk", key)
    for message, status in (("I want a refund for A1001", "awaiting_confirmation"), ("yes", "succeeded")):
        answer = client.turn(message, conversation_id="c", context={"customer_id": "c1"})
        assert answer.status == status, answer
    return f"/audit/requests/{answer.request_id}/"


def visit(web: httpx2.Client, pages: set[str], depth: int) -> int:
    """The pages, and what they link to or load, with one address for each shape."""
    seen: set[str] = set()
    for _ in range(depth):
        texts = [web.get(page).raise_for_status().text for page in pages]
        found = {path for text in texts for path in re.findall(r'(?:href|src|hx-get)="(/[^"?#]*)', text)}
        shapes = {
            re.sub(r"/agents/[^/]+|/[\d-]+(?=/)|[0-9a-f-]{36}", "", path): path for path in sorted(found)
        }
        pages = {path for shape, path in shapes.items() if shape not in seen}
        seen |= shapes.keys()
    return len(seen) - len(pages)


def main() -> None:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    url, log = f"http://127.0.0.1:{port}", Path("serve.log")
    with log.open("w") as file:
        server = subprocess.Popen([INTERLOCK, "serve", "--examples", "--port", str(port)], stdout=file)
    try:
        web = httpx2.Client(base_url=url, follow_redirects=True, trust_env=False, timeout=120)
        wait_for(web, server)
        request, password = refund(url), re.findall(r"Password: (\S+)", log.read_text())[0]
        token = web.get("/sign-in/").cookies["csrftoken"]
        form = {"username": "admin", "password": password, "csrfmiddlewaretoken": token}
        assert "Sign out" in web.post("/sign-in/", data=form).text
        print(f"Served {visit(web, {'/', request}, 5)} pages and files.")
        run("audit", "seal")
        print(run("audit", "verify"), end="")
    finally:
        server.terminate()
        server.wait()


if __name__ == "__main__":
    main()
