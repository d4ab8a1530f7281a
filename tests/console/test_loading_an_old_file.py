import pytest

from rules_app import engine, formats
from rules_app.authoring.imports.previews import with_later_edits
from rules_app.authoring.versions.downloads import export_version
from rules_app.errors import Refused
from rules_app.examples import REFUND_DESK
from tests.agents import publish, refund_desk
from tests.authoring.versions.steps import change, release


def test_load_says_what_an_older_file_undoes(install, tmp_path):
    later = refund_desk()
    later["rules"][3]["when"]["total"] = {"gt": 300}
    (tmp_path / "later.json").write_text(engine.dump_json(later))
    for file in (REFUND_DESK.rulebook, tmp_path / "later.json"):
        assert "undoes" not in install.run("load", file, "--agent", "desk", "--publish").stderr
    told = install.run("load", REFUND_DESK.rulebook, "--agent", "desk").stderr
    assert "undoes or overwrites changes to:\n  rule R4 (Large refund): total" in told


def downloaded(version, user, old, new):
    content = export_version(version, "yaml", user).content.replace(old, new)
    return formats.read(formats.Source("desk.yaml", content))


def test_a_download_keeps_what_was_published_in_the_console_since(desk, draft, author, reviewer):
    edited = downloaded(desk.live, author, b"name: Track\n", b"name: Find\n")
    clashing = downloaded(desk.live, author, b"gt: 500", b"gt: 700")
    change(draft, author, "R4", "when:total", "> 300")
    release(draft, author, reviewer)
    rules = with_later_edits("desk", edited).rulebook.document["rules"]
    assert (rules[2]["name"], rules[3]["when"]["total"]) == ("Find", {"gt": 300})
    with pytest.raises(Refused) as refusal:
        with_later_edits("desk", clashing)
    assert "rule R4 (Large refund): total" in refusal.value.lines


def test_a_download_that_is_only_ever_loaded_is_taken_as_it_is(desk, author):
    first, reverted = (downloaded(desk.live, author, b"gt: 500", new) for new in (b"gt: 700", b"gt: 500"))
    publish(first.document)
    assert with_later_edits("desk", reverted) is None
    assert with_later_edits("another", reverted) is None
