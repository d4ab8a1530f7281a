import re

from audit_app.models import Event
from rules_app import engine
from tests.manual.pages import ROOT


def left_out_of(page, names):
    assert names
    text = (ROOT / "docs" / page).read_text()
    return sorted(name for name in names if f"`{name}`" not in text)


def test_every_code_of_a_conflict_is_listed():
    source = "".join(path.read_text() for path in (ROOT / "rules_app").rglob("*.py"))
    assert left_out_of("gate.md", set(re.findall(r'Conflict\(\s*"(\w+)"', source))) == []


def test_every_kind_of_event_is_listed():
    assert left_out_of("audit.md", Event.Kind.values) == []


def test_every_key_of_a_rulebook_is_listed():
    specs = {"settings": engine.Settings, **engine.SECTION_SPECS}
    for section, spec in specs.items():
        page = "scans.md" if section in ("scoring", "finding_kinds") else "rulebook.md"
        assert left_out_of(page, [field.alias or name for name, field in spec.model_fields.items()]) == []
