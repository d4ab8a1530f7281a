"""The real `interlock` command, in processes of its own, on a home and database of its own."""

import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit
from uuid import uuid4

import httpx2
import psycopg
import pytest

INTERLOCK = str(Path(sys.executable).with_name("interlock"))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.05)
    return result


class Install:
    def __init__(self, home):
        self.home = home
        self.environment = {
            name: value for name, value in os.environ.items() if not name.startswith("DJANGO_")
        }
        self.environment["INTERLOCK_HOME"] = str(home)
        self.processes, self._killed = [], set()

    def run(self, *arguments, **variables):
        command = [INTERLOCK, *map(str, arguments)]
        return subprocess.run(
            command, env=self.environment | variables, capture_output=True, text=True, timeout=120
        )

    def output(self, *arguments, **variables):
        result = self.run(*arguments, **variables)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def migrate(self):
        """Without a command, which would also tie the database to this home's secret key."""
        command = [sys.executable, "-c", "from console.startup.database import prepare; prepare()"]
        subprocess.run(command, env=self.environment, check=True)

    def start(self, *arguments, **variables):
        """The process, and the file that takes its output."""
        log = self.home.with_name(f"{self.home.name}-{len(self.processes)}.log")
        with log.open("w") as file:
            process = subprocess.Popen(
                [INTERLOCK, *arguments],
                env=self.environment | variables,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )
        self.processes.append(process)
        return process, log

    def serve(self, *flags, **variables):
        """The server's address, and what it printed."""
        port = free_port()
        process, log = self.start("serve", "--port", str(port), *flags, **variables)

        def ready():
            assert process.poll() is None, log.read_text()
            with suppress(httpx2.TransportError):
                return httpx2.get(f"http://127.0.0.1:{port}/healthz", trust_env=False).status_code == 200

        wait_for(ready, 300)  # The demo history takes long on a busy machine.
        return f"http://127.0.0.1:{port}", log.read_text()

    def count(self, model):
        url = self.environment.get("DATABASE_URL")
        with closing(
            psycopg.connect(url) if url else sqlite3.connect(self.home / "interlock.sqlite3")
        ) as database:
            return database.execute(f"SELECT count(*) FROM rules_app_{model.lower()}").fetchone()[0]

    def kill(self, process):
        """Only once, since its id may later be another's."""
        if process not in self._killed:
            self._killed.add(process)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def kill_all(self):
        for process in self.processes:
            self.kill(process)


class Redis:
    def __init__(self):
        if not shutil.which("redis-server"):
            pytest.skip("needs Redis: install it (apt-get install redis-server)")
        self.port, self.process = free_port(), None
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        wait_for(self._is_listening)

    def _is_listening(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    @contextmanager
    def frozen(self):
        """It takes connections, and answers nothing."""
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)


@contextmanager
def installation(home, copy_of=None):
    install, url = Install(home), os.environ.get("DATABASE_URL")
    name = f"interlock_{uuid4().hex}"
    if url:
        template = urlsplit(copy_of.environment["DATABASE_URL"]).path[1:] if copy_of else "template1"
        _execute(url, f"CREATE DATABASE {name} TEMPLATE {template}")
        install.environment["DATABASE_URL"] = urlsplit(url)._replace(path=f"/{name}").geturl()
    elif copy_of:
        shutil.copytree(copy_of.home, home, ignore=shutil.ignore_patterns("secret.key"))
    try:
        yield install
    finally:
        install.kill_all()
        if url:
            _execute(url, f"DROP DATABASE {name} WITH (FORCE)")


def api(url, slug, key):
    headers = {"Authorization": f"Bearer {key}"}
    return httpx2.Client(
        base_url=f"{url}/api/v1/agents/{slug}/", headers=headers, trust_env=False, timeout=60
    )


def _execute(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(statement)
