"""`.ci/installs` installs the client alone. These keep its description in step with the console's."""

import tomllib

from tests.manual.pages import ROOT

WHOLE, CLIENT = (
    tomllib.loads((ROOT / folder / "pyproject.toml").read_text())["project"]
    for folder in (".", "console/client")
)


def test_it_has_the_consoles_version_and_some_of_its_requirements():
    assert CLIENT["version"] == WHOLE["version"]
    assert set(CLIENT["dependencies"]) < set(WHOLE["dependencies"])
    assert CLIENT["optional-dependencies"].items() < WHOLE["optional-dependencies"].items()
