from rules_app import engine
from rules_app.examples import REFUND_DESK
from tests.agents import refund_desk


def test_load_says_what_an_older_file_undoes(install, tmp_path):
    later = refund_desk()
    later["rules"][3]["when"]["total"] = {"gt": 300}
    (tmp_path / "later.json").write_text(engine.dump_json(later))
    for file in (REFUND_DESK.rulebook, tmp_path / "later.json"):
        assert "undoes" not in install.run("load", file, "--agent", "desk", "--publish").stderr
    told = install.run("load", REFUND_DESK.rulebook, "--agent", "desk").stderr
    assert "undoes or overwrites changes to:\n  rule R4 (Large refund): total" in told
