from playwright.sync_api import expect

from rules_app.models import Version
from tests.agents import document_of
from tests.ui.pages import follow, press, sign_in


def test_a_chosen_encoding_lasts_through_a_question_and_into_the_draft(live_server, new_page, desk, author):
    page = sign_in(new_page(), live_server.url + desk.live.url("rules"), "ada")
    follow(page, "Refund desk")
    content = 'id,name,total,action\nR1,Duży zwrot,"> 1,500",ACT_REFUSE\n'.encode("cp1250")
    page.get_by_label("Rulebook file").set_input_files(
        {"name": "rules.csv", "mimeType": "text/csv", "buffer": content}
    )
    press(page, "Upload")
    for encoding, name in (("cp1251", "Cyrillic"), ("cp1250", "Central European")):
        page.get_by_label("Encoding").select_option(encoding)
        press(page, "Read it again")
        page.get_by_label("1500: the comma marks thousands").check()
        press(page, "Continue")
        expect(page.get_by_text(f"The file was read as {name}")).to_be_visible()
    press(page, "Make a draft")
    (rule,) = document_of(Version.objects.latest("pk"))["rules"]
    assert (rule["name"], rule["when"]) == ("Duży zwrot", {"total": {"gt": 1500}})
