"""A PostgreSQL cluster of the soak's own, which it can crash."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.processes import free_port

# PostgreSQL refuses to run as root.
_OWNER = "postgres" if os.getuid() == 0 else None


class Postgres:
    def __init__(self) -> None:
        self._programs, self._port = _programs(), free_port()
        self.url = f"postgresql://interlock@127.0.0.1:{self._port}/postgres"

    def __enter__(self) -> "Postgres":
        self._data = Path(tempfile.mkdtemp(prefix="interlock-soak-postgres-"))
        if _OWNER:
            shutil.chown(self._data, _OWNER)
        self._run(
            "initdb", "--username=interlock", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"
        )
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        if (self._data / "postmaster.pid").exists():
            self.stop("immediate")
        shutil.rmtree(self._data)

    def start(self) -> None:
        options = f"-h 127.0.0.1 -p {self._port} -k {self._data} -N 300"
        self._run("pg_ctl", "start", "--timeout=300", f"--log={self._data}/log", f"--options={options}")

    def stop(self, mode: str) -> None:
        """`immediate` is a crash, from which it must recover. `fast` is a clean stop."""
        self._run("pg_ctl", "stop", "--timeout=300", f"--mode={mode}")

    def _run(self, program: str, *arguments: str) -> None:
        command = [self._programs / program, f"--pgdata={self._data}", *arguments]
        subprocess.run(command, user=_OWNER, cwd="/", check=True, stdout=subprocess.DEVNULL)


def _programs() -> Path:
    """Find PostgreSQL's programs, which Debian keeps off the PATH."""
    on_debian = sorted(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3])
    )
    if found := shutil.which("initdb") or (on_debian and on_debian[-1]):
        return Path(found).resolve().parent
    raise SystemExit("This needs PostgreSQL's initdb: install it (apt-get install postgresql).")
