"""What the model is told of a page: bounded, honest about failures, and without secrets."""

import pytest

from rules_app.assistants.browser.allowlist import Allowlist, Secret
from rules_app.assistants.browser.redaction import Redactor
from rules_app.assistants.browser.tab import NO_FILES


def test_a_long_page_is_shown_in_bounded_parts(web, site):
    web.visit("".join(f"<p><a href=/{n}>Item {n}</a> {'word ' * 20}</p>" for n in range(300)))
    assert (len(web.page["elements"]), web.page["elements_further_down"]) == (80, 220)
    web.act("/scroll", screen=99)
    assert (web.page["elements"][-1]["label"], "Item 0 " in web.page["text"]) == ("Item 299", False)
    assert "Item 299" in web.act("/read", part=5).result["text"]
    assert web.act("/read", part=6).result["problem"] == "The page's text has 5 parts."
    web.use("/click", "Item 299")
    web.act("/back")
    assert web.page["url"] == f"{site.url}/"


def test_a_panel_that_scrolls_in_the_window_s_place_can_be_read_to_its_end(web):
    rows = "".join(f"<a href=/ style='display: block; height: 40px'>Row {n}</a>" for n in range(120))
    web.visit(f"<body style='margin: 0'><main style='height: 100vh; overflow: auto'>{rows}</main>")
    assert (web.page["screen"], web.page["elements_further_down"]) == ("1 of 6", 40)
    web.act("/scroll", screen=6)
    assert (web.page["screen"], web.page["elements"][-1]["label"]) == ("6 of 6", "Row 119")


def test_a_checkbox_that_shows_only_its_label_can_be_ticked_and_is_among_its_form_s_values(web):
    web.visit(
        "<form><input type=checkbox id=c hidden><label for=c>Gift wrap</label><button>Buy</button></form>"
    )
    assert web.use("/click", "Gift wrap").status == "succeeded"
    assert web.facts("Buy")["fields"] == "Gift wrap: checked"


@pytest.mark.parametrize("method", ["get", "post"])
def test_a_form_that_the_browser_will_not_send_fails_and_names_the_field(web, method):
    web.visit(f"<form method={method}><input name=n aria-label=Count required><button>Send</button></form>")
    told = web.use("/click", "Send", effect=method == "post")
    assert (told.status, told.result["problem"][:30]) == ("failed", "The form was not sent. Count: ")
    web.use("/type", "Count", text="1")
    assert web.use("/click", "Send", effect=method == "post").status == "succeeded"


def test_a_long_list_says_that_it_has_more_options(web):
    web.visit(f"<select aria-label=Size>{''.join(f'<option>Size {n}' for n in range(50))}</select>")
    assert web.page["elements"][0]["more_options"] == 20
    assert "Size 49" in web.act("/read").result["text"]


def test_a_link_that_turns_out_to_be_a_file_is_not_called_done(web, site):
    site.pages["/file"] = (200, {"Content-Type": "application/zip"}, "PK")
    web.visit("<a href=/file>Invoice</a>")
    told = web.use("/click", "Invoice")
    assert (told.status, told.result["problem"]) == ("failed", NO_FILES)


def test_what_an_alert_says_is_told_without_its_secrets(web, site):
    web.session.allowlist = Allowlist(web.session.allowlist.origins, {"pin": Secret("s3same", frozenset())})
    web.visit("""<button onclick="alert('s3same is wrong')">Check</button>""")
    assert web.use("/click", "Check").result["dialogs"] == [{"text": "[secret:pin] is wrong"}]


def test_a_secret_is_typed_only_at_its_origins(web, site, elsewhere):
    secrets = {"here": Secret("hunter22", frozenset([site.url])), "there": Secret("swordfish", frozenset())}
    web.session.allowlist = Allowlist(frozenset([site.url, elsewhere.url]), secrets)
    web.visit(f"<input aria-label=Near><form action={elsewhere.url}><input aria-label=Far></form>")
    tries = [("Near", "there"), ("Far", "here"), ("Near", "absent"), ("Near", "here")]
    assert [web.use("/type", label, secret=name).status for label, name in tries] == [
        *["failed"] * 3,
        "succeeded",
    ]
    assert [one["value"] for one in web.page["elements"]] == ["[secret:here]", ""]


def test_a_screenshot_is_the_same_whichever_secret_the_page_echoes(web, site):
    def picture(value, *, is_secret):
        web.session.allowlist = Allowlist(
            frozenset([site.url]), {"s": Secret(value, frozenset())} if is_secret else {}
        )
        web.visit(f"""<style>* {{ font: 20px monospace }} i::after {{ content: "{value}" }}</style>
            <div style="height: 900px"></div><p>It is <b>{value[:3]}</b>{value[3:]}.</p><p><i></i></p>
            <p id=host></p>
            <input value={value}><input placeholder={value}><textarea>{value}</textarea>
            <select><option>{value}</select>
            <iframe srcdoc={value}></iframe><p style="text-transform: uppercase">{value}</p>
            <script>host.attachShadow({{mode: 'closed'}}).textContent = '{value}'</script>""")
        return web.act("/scroll", screen=2).image

    assert picture("abcdefgh", is_secret=False) != picture("stuvwxyz", is_secret=False)
    assert picture("abcdefgh", is_secret=True) == picture("stuvwxyz", is_secret=True) != ""


@pytest.mark.parametrize(
    "echo", ["P@ss word", "p@SS  WORD", "P%40ss+word", "P%2540ss%2520word", "UEBzcyB3b3Jk", "P @ s s w o r d"]
)
def test_a_secret_is_hidden_in_its_common_spellings(echo):
    redactor = Redactor()
    redactor.add("other", "letmein")
    redactor.add("login", "P@ss word")
    assert redactor.apply({"text": [f"<{echo}>", 1]}) == {"text": ["<[secret:login]>", 1]}
