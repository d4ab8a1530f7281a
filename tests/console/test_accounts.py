import pytest

from console.models import User
from tests.agents import PASSWORD, last_change, person, signed_in, words


@pytest.fixture
def root(db):
    return person("root", is_superuser=True)


def test_a_new_user_signs_in_with_a_password_that_is_shown_once(root, client):
    password = signed_in(root).post("/users/", {"username": "bea"}).context["password"]
    assert password not in str(last_change())
    assert client.post("/sign-in/", {"username": "bea", "password": password}).url == "/"
    assert "You have no role on any agent" in words(client.get("/"))
    assert "already has this username" in words(signed_in(root).post("/users/", {"username": "BEA"}))


def test_ten_wrong_passwords_lock_out_until_an_administrator_resets_it(root, client):
    bea = person("bea")
    for _ in range(10):
        client.post("/sign-in/", {"username": "bea", "password": "wrong"})
    assert client.post("/sign-in/", {"username": "bea", "password": PASSWORD}).status_code == 429
    password = signed_in(root).post(f"/users/{bea.pk}/password/").context["password"]
    assert client.post("/sign-in/", {"username": "bea", "password": password}).status_code == 302


def test_other_spellings_and_headers_get_no_more_guesses(db, client):
    person("bea")
    for number, name in enumerate([" bea", "bea ", "ｂea", "ｂｅａ", "bea"] * 2):
        headers = {"User-Agent": str(number), "X-Forwarded-For": f"192.0.2.{number}"}
        client.post("/sign-in/", {"username": name, "password": "wrong"}, headers=headers)
    assert client.post("/sign-in/", {"username": "bｅa", "password": PASSWORD}).status_code == 429


def test_the_last_site_administrator_cannot_step_down(root):
    assert "only site administrator" in words(signed_in(root).post(f"/users/{root.pk}/", {"is_active": "on"}))
    assert User.objects.get().is_superuser


def test_a_deactivated_user_is_signed_out_at_once(root, desk):
    bea = person("bea", desk, "author")
    client = signed_in(bea)
    signed_in(root).post(f"/users/{bea.pk}/", {"email": ""})
    assert client.get("/agents/desk/").status_code == 302


@pytest.mark.parametrize("by_the_page", [True, False])
def test_reactivating_a_user_does_not_revive_their_session(root, desk, by_the_page):
    bea, boss = person("bea", desk, "author"), signed_in(root)
    old = signed_in(bea)
    boss.post(f"/users/{bea.pk}/", {"email": "bea@example.com", "is_active": "on"})
    assert old.get("/agents/desk/").status_code == 200
    if by_the_page:
        boss.post(f"/users/{bea.pk}/", {"email": ""})
    else:
        User.objects.filter(pk=bea.pk).update(is_active=False)
    boss.post(f"/users/{bea.pk}/", {"is_active": "on"})
    assert [one.get("/agents/desk/").status_code for one in (old, boss, signed_in(bea))] == [302, 200, 200]


def test_roles_take_effect_at_once_and_are_recorded(desk):
    boss, bea = signed_in(person("boss", desk, "administrator")), person("bea")
    assert signed_in(bea).get("/agents/desk/").status_code == 404
    boss.post("/agents/desk/people/", {"user": bea.pk, "roles": ["viewer", "reviewer"]})
    assert signed_in(bea).get("/agents/desk/").status_code == 200
    assert last_change()["changes"] == [{"place": "roles", "before": [], "after": ["reviewer", "viewer"]}]


def test_a_fragment_for_someone_signed_out_redirects_the_whole_page(desk, client):
    headers = {"HX-Request": "true", "HX-Current-URL": "http://testserver/agents/desk/v/1/rules/"}
    response = client.get("/agents/desk/v/1/banner/", headers=headers)
    assert response["HX-Redirect"] == "/sign-in/?next=%2Fagents%2Fdesk%2Fv%2F1%2Frules%2F"
