from playwright.sync_api import expect

from tests.agents import Gate, person, publish, refund_desk
from tests.ui.pages import click, follow, press, sign_in, type_in


def test_an_author_raises_a_threshold_and_a_reviewer_lets_it_go_live(live_server, new_page, desk, reviewer):
    document = refund_desk()
    document["invariants"][0]["when"]["total"] = {"gt": 1000}
    gate = Gate(publish(document))
    person("ada", desk, "author", "reviewer")
    assert gate.refund("A1002")["decision"]["requires"] == ["confirmation", "approval"]

    ada = sign_in(new_page(), live_server.url, "ada")
    follow(ada, "Refund desk")
    press(ada, "Edit in a new draft")
    type_in(ada, "R4", "when:total", "> 800")
    press(ada, "Check and send for review")
    ada.get_by_label("What changed, and why").fill("Fewer trips to finance")
    press(ada, "Send for review")
    expect(ada.get_by_text("You edited this version, so someone else must approve it.")).to_be_visible()
    expect(ada.get_by_role("button", name="Approve")).to_have_count(0)

    rex = sign_in(new_page(), live_server.url, "rex")
    click(rex.get_by_role("region", name="Waiting for your review").get_by_role("link"))
    loosening = rex.locator("#changes li").first
    expect(loosening).to_contain_text("Loosens")
    expect(loosening).to_contain_text("“Refund an order” no longer needs approval")

    own_approval = {
        "revision": rex.locator("[name=revision]").input_value(),
        "csrfmiddlewaretoken": ada.locator("[name=csrfmiddlewaretoken]").first.input_value(),
    }
    assert "you cannot approve it" in ada.request.post(rex.url + "approve/", form=own_approval).text()

    click(rex.get_by_role("link", name="Comment on R4"))
    rex.keyboard.type("Agreed with finance.")
    press(rex, "Add comment")
    press(rex, "Approve")
    expect(rex.locator(".banner")).to_contain_text("Approved by rex")
    ada.reload()
    expect(ada.locator("#comments")).to_contain_text("Agreed with finance.")
    press(ada, "Publish")
    expect(ada.locator(".banner")).to_contain_text("Live")
    assert gate.refund("A1002")["decision"]["requires"] == ["confirmation"]
