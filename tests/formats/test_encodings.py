"""A file's encoding is detected, named, and can be changed."""

import pytest

from rules_app import formats
from rules_app.models import Version
from tests.agents import document_of, refund_desk, signed_in, words
from tests.formats.pages import make_draft, upload

TABLES = {
    "a.csv": "id,action,name\nR1,PAY,%s\n",
    "a.yaml": "rules:\n- {id: R1, action: PAY, name: '%s'}\n",
    "a.json": '{"rules": [{"id": "R1", "name": "%s", "action": "PAY"}]}',
}


def read(name, content, **answers):
    loaded = formats.read(formats.Source(name, content, answers=answers))
    return loaded.document["rules"][0]["name"], " ".join(loaded.notes)


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize(
    ("text", "encoding", "called"),
    [
        ("Visszatérítés előtt", "cp1250", "Windows-1250"),
        ("Zwrot pieniędzy został przyjęty", "cp1250", "Windows-1250"),
        ("Não há informação", "cp1252", "Windows-1252"),
        ("订单A已发货", "gbk", "GBK"),
        ("Возврат денег", "cp1251", "Windows-1251"),
        ("환불을 요청하시겠습니까", "cp949", "EUC-KR"),
    ],
)
def test_an_older_encoding_is_read_and_named(name, text, encoding, called):
    found, notes = read(name, (TABLES[name] % text).encode(encoding))
    assert found == text
    assert called in notes and text[:8] in notes


@pytest.mark.parametrize("name", TABLES)
def test_the_encoding_that_is_given_is_the_one_used(name):
    content = (TABLES[name] % "30°½").encode("cp1252")
    assert read(name, content, encoding="cp1252")[0] == "30°½"
    assert read(name, content, encoding="gbk")[0] == "30敖"


@pytest.mark.parametrize("ending", ["csv", "yaml", "json", "dmn"])
@pytest.mark.parametrize(
    "text",
    ["é", "退款", "+ZeVnLIqe-", "~{<:Ky2;S{#,NpJ)l6HK!#~}", "<meta charset=cp1252> é", "coding: gbk 退款"],
)
def test_what_we_wrote_is_never_taken_for_another_encoding(ending, text):
    document = {"rules": [{"id": "R1", "name": text, "action": "PAY"}]}
    found, notes = read(f"a.{ending}", formats.write(document, ending).content)
    assert found == text and "was read as" not in notes


def test_one_letter_far_into_a_file_is_still_utf_8():
    assert read("a.yaml", ("# filler\n" * 40_000 + TABLES["a.yaml"] % "é").encode()) == ("é", "")


@pytest.mark.parametrize(("declared", "encoding"), [("ISO-8859-2", "iso8859-2"), ("utf-16", "utf-8")])
def test_a_dmn_file_is_read_as_it_declares_though_its_bytes_say_which_utf(declared, encoding):
    text = formats.write({"rules": [{"id": "R1", "name": "Śą", "action": "PAY"}]}, "dmn").content.decode()
    assert read("a.dmn", text.replace("UTF-8", declared, 1).encode(encoding))[0] == "Śą"


def test_the_preview_shows_each_reading_and_the_draft_has_the_chosen_one(desk, author):
    client, text = signed_in(author), formats.write(refund_desk(), "csv").content.decode("utf-8-sig")
    page = upload(client, "a.csv", text.replace("Large refund", "Duży zwrot").encode("cp1250"), desk.live)
    assert "The file was read as" in words(page)
    assert "Central European (Windows-1250): `R4,Duży zwrot" in words(page)
    page = client.get(page.wsgi_request.path, {"encoding": "cp1250"})
    assert '<option value="cp1250" selected>' in page.text
    make_draft(client, page)
    assert document_of(Version.objects.latest("pk"))["rules"][3]["name"] == "Duży zwrot"


def test_the_encoding_can_be_changed_where_a_wrong_one_makes_the_file_invalid(desk, author):
    client = signed_in(author)
    page = upload(client, "a.csv", "id,action,name\nR1,ACT_REFUSE,Größe".encode("cp1252"), desk.live)
    page = client.get(page.wsgi_request.path, {"encoding": "utf-8"})
    assert "line 2 is not UTF-8 text" in words(page) and '<option value="cp1252">' in page.text
