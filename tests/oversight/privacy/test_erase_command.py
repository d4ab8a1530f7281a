from rules_app.examples import REFUND_DESK
from tests.processes import api

NORA = "cust-90417"


def test_the_command_shows_then_erases_and_leaves_nothing_in_the_files(install):
    install.output("load", REFUND_DESK.rulebook, "--agent", "desk", "--publish")
    key = install.output("key", "create", "--agent", "desk").split()[-1]
    url, _ = install.serve()
    with api(url, "desk", key) as client:
        for n in range(20):
            call = {"conversation_id": f"c{n}", "intent": "chitchat", "context": {"customer_id": NORA}}
            assert client.post("decisions", json=call).status_code == 200

    def in_files():
        return any(NORA.encode() in file.read_bytes() for file in install.home.glob("*.sqlite3*"))

    assert "Add --yes" in install.output("erase", NORA, "--agent", "desk")
    assert install.count("Request") == 20
    assert in_files() or "DATABASE_URL" in install.environment
    assert "all that was said and read: 20" in install.output("erase", NORA, "--all-agents", "--yes")
    assert (install.count("Request"), in_files()) == (0, False)
    assert install.run("audit", "verify").returncode == 0
    again = install.run("erase", NORA, "--agent", "desk", "--yes")
    assert (again.returncode, "nothing was found for this customer" in again.stderr) == (1, True)
