import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
@pytest.mark.processes
@pytest.mark.database
def test_every_check_holds_after_a_short_soak():
    """It makes a database of its own, of the kind that the tests are on."""
    database = "postgresql" if os.environ.get("DATABASE_URL") else "sqlite"
    if database == "postgresql" and not shutil.which("redis-server"):
        pytest.skip("needs Redis: install it (apt-get install redis-server)")
    command = [sys.executable, "-m", "benchmarks.soak", database, "--short"]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE, text=True) as soak:
        try:
            output = soak.communicate(timeout=900)[0]
        finally:
            # Unlike a kill, this lets it stop what it has started.
            soak.send_signal(signal.SIGTERM)
    assert (soak.returncode, output.count("\nHolds: ")) == (0, 7), output
