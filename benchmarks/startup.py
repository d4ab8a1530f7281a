"""The processor time of starting `interlock serve` on SQLite, and of understanding a first message.

    python benchmarks/startup.py

It runs on Linux only, as the server's time is read from /proc.
"""

import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from urllib.request import urlopen

from serving import family_seconds

from console.startup import collect_garbage_less_often
from rules_app import engine, language
from rules_app.examples import DEMO_DESK


def starting(home: str) -> float:
    """The seconds that all of the server's processes have used when the sign-in page first arrives."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    command = [str(Path(sys.executable).with_name("interlock")), "serve", "--port", str(port)]
    variables = os.environ | {"INTERLOCK_HOME": home, "DATABASE_URL": ""}
    with subprocess.Popen(command, env=variables, stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/"):
                    return family_seconds(server.pid)
                time.sleep(0.1)
        finally:
            server.terminate()
    sys.exit("The server stopped.")


def understanding(rulebook: engine.Rulebook) -> float:
    start = time.process_time()
    language.understand(rulebook, "I would like my money back", language.Dialogue(), None)
    return time.process_time() - start


def main() -> None:
    print("| Step | Seconds |\n|---|--:|")
    with tempfile.TemporaryDirectory() as home:
        for label in ("The first start, which makes the database", "A later start"):
            print(f"| {label} | {starting(home):.1f} |", flush=True)
    collect_garbage_less_often()  # As in a server.
    rulebook = engine.load(DEMO_DESK.rulebook)
    print(f"| Understanding a process's first message | {understanding(rulebook):.1f} |")
    print(f"| …and its second | {understanding(rulebook):.3f} |")


if __name__ == "__main__":
    main()
