from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from rules_app import engine
from rules_app.examples import REFUND_DESK
from tests.agents import refund_desk
from tests.processes import api

CALL = {
    "conversation_id": "c",
    "intent": "refund",
    "entities": {"order_id": "A1001"},
    "context": {"customer_id": "c1"},
}


def saved(tmp_path, document):
    path = tmp_path / "rulebook.json"
    path.write_text(engine.dump_json(document))
    return path


def test_two_servers_grant_once_and_both_follow_a_new_version(install, shop_server, tmp_path):
    install.output(
        "connection", "add", "shop", shop_server.url, "--credential-from", "TOKEN", TOKEN="Bearer abc"
    )
    install.output("load", REFUND_DESK.rulebook, "--agent", "desk", "--publish")
    key = install.output("key", "create", "--agent", "desk").splitlines()[-1]
    (first, printed), (second, printed_later) = install.serve(), install.serve()
    assert "Password: " in printed
    assert "Password: " not in printed_later
    with api(first, "desk", key) as one, api(second, "desk", key) as other:
        route = f"requests/{one.post('decisions', json=CALL).json()['request_id']}/confirm"
        with ThreadPoolExecutor(16) as pool:
            answers = pool.map(
                lambda client: client.post(route, json={"answer": "yes"}).json(), [one, other] * 8
            )
        assert Counter(answer["status"] for answer in answers) == {"granted": 1, "running": 15}
        assert shop_server.shop.requests[0].headers["authorization"] == "Bearer abc"

        document = refund_desk()
        document["rules"][4]["approval"] = True
        assert "a draft" in install.output("load", saved(tmp_path, document), "--agent", "desk")
        assert other.post("decisions", json=CALL).json()["decision"]["requires"] == ["confirmation"]
        install.output("load", saved(tmp_path, document), "--agent", "desk", "--publish")
        for client in (one, other):
            assert client.post("decisions", json=CALL).json()["decision"]["requires"] == [
                "confirmation",
                "approval",
            ]
    assert "cannot listen" in install.run("serve", "--port", first.rpartition(":")[2]).stderr


def test_load_refuses_what_is_invalid_or_fails_its_checks_and_stores_nothing(install, tmp_path):
    document = refund_desk()
    document["scenarios"][0]["expect"] = {"outcome": "hold"}
    blocked = install.run("load", saved(tmp_path, document), "--agent", "desk", "--publish")
    assert (blocked.returncode, "A parcel on its way" in blocked.stderr) == (1, True)
    document["rules"][0]["wehn"] = {}
    invalid = install.run("load", saved(tmp_path, document), "--agent", "desk")
    assert (invalid.returncode, "did you mean `when`" in invalid.stderr) == (2, True)
    assert "unknown agent `desk`" in install.run("key", "create", "--agent", "desk").stderr


def test_commands_that_start_together_prepare_the_database_once(empty_install):
    with ThreadPoolExecutor(3) as pool:
        results = list(
            pool.map(lambda name: empty_install.run("connection", "add", name, "http://127.0.0.1:1"), "abc")
        )
    assert [(result.returncode, result.stderr) for result in results] == [(0, "")] * 3


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("DATABASE_URL", "mysql://localhost/db"),
        ("INTERLOCK_SECRET_KEY", "short"),
        ("INTERLOCK_LOOKUP_SECONDS", "soon"),
        ("INTERLOCK_URL", "rules.example.com"),
        ("INTERLOCK_TIME_ZONE", "Mars"),
        ("INTERLOCK_MODEL", "a-model-with-no-endpoint"),
        ("INTERLOCK_HANDLERS", "os.system"),
        ("CELERY_BROKER_URL", "localhost"),
        ("CELERY_BROKER_URL", "redis://127.0.0.1:abc/0"),
        ("CELERY_BROKER_URL", "redis://127.0.0.1:1/first"),
        ("INTERLOCK_URL", "https://rules.example.com:abc"),
        ("DATABASE_URL", "postgresql://"),
    ],
)
def test_a_bad_setting_stops_start_up_and_names_its_variable(empty_install, variable, value):
    result = empty_install.run("key", "create", "--agent", "desk", **{variable: value})
    assert (result.returncode, result.stderr.startswith(f"interlock: {variable}: ")) == (2, True)
