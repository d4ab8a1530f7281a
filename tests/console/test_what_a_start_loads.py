import re
import subprocess
import sys

import pytest

from console.cli import main


def loaded_by(program, **options):
    listing = "import atexit, sys; atexit.register(lambda: print(*sys.modules))"
    return subprocess.check_output([sys.executable, "-c", f"{listing}; {program}"], text=True, **options)


def test_the_help_loads_no_command_and_lists_only_real_ones(capsys):
    shown = loaded_by("from console.cli import main; main(['--help'])")
    assert not {"rules_app", "django", "console.commands.serve"} & set(shown.split())
    names = re.findall(r"^    (\w+)", shown, re.MULTILINE)
    assert {"serve", "scheduler", "restore"} < set(names)
    for name in names:
        with pytest.raises(SystemExit, match="0"):
            main([name, "--help"])
        assert capsys.readouterr().out.startswith(f"usage: interlock {name} ")


def test_starting_django_loads_neither_the_gate_nor_language(empty_install):
    program = "from console.startup.database import prepare; prepare(migrated=False)"
    loaded = loaded_by(program, env=empty_install.environment).split()
    assert "rules_app.models" in loaded
    assert not {"rules_app.gate.plan", "rules_app.language", "httpx2"} & set(loaded)
