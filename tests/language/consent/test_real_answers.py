"""Answers as people write them: long, polite, in several languages, and with second thoughts."""

from decimal import Decimal

import pytest

from rules_app.language.consent.call_facts import CallFacts
from rules_app.language.consent.yes_or_no import Phrases, judge, read

RETURN = "Return delivered items"
CALL = CallFacts(
    values=["#W1234567", "Kettle", "Keyboard", "credit_card_55", "Visa ending 7312", Decimal("80.50")],
    rivals=["Teapot", "gift_card_9", "Mastercard ending 1111"],
    asked="Order #W1234567 cost $120. Shall I return the kettle and the keyboard, and refund $80.50 to your "
    "Visa ending 7312? You also have a gift card, and the teapot stays with you.",
    lists=[["Kettle", "Keyboard"]],
)


def each(text):
    return [" ".join(part.split()) for part in text.split("|")]


def verdicts(text, wanted):
    """The messages that get another verdict."""
    return [one for one in each(text) if read(one, RETURN, CALL).verdict not in wanted]


def test_thanks_and_restatements_do_not_spoil_a_yes():
    said = """Yes, please go ahead with both | Yes, I'd like to proceed | Yes, those details are correct
    | yes plz | yse | Yup! You're right. | That suits me well | Yes, that sounds great. I can't wait.
    | Yes, return the kettle and the keyboard to my Visa ending in 7312. Thanks so much for your help!
    | Yes, please refund the $80.50 to my credit card | Yes, I confirm the return for order #W1234567.
    | Yes, return the kettle and keyboard, but keep the teapot | Go ahead. Let me know once it's done.
    | Yes, that's everything. Thank you for waiting, I always worry about these things. | Yes. Thank you...
    | Oui, please go ahead. Merci beaucoup for your help!"""
    assert verdicts(said, {"yes"}) == []


@pytest.mark.parametrize(
    ("said", "why"),
    [
        ("Yes, as long as it's free | Yes, provided I get a label | Yes. Make sure it's today", "condition"),
        ("Yes, tomorrow | Yes, once I'm home | Yes, let me ask my wife | Yes, when I say so", "wait"),
        (
            "Yes. No, stop | Yes, go ahead. Never mind | Yes, I don't want that | yes jk",
            "takes something back",
        ),
        ("Yes, just the kettle | Yes, return the kettle | Yes, the keyboard | Yes, keep the kettle", "part"),
        ("Yes, return #W7654321 | Yes, for order W7654321", "an id"),
        ("Yes, refund $120 | Yes, refund €80.50 | Yes, to the card ending 1111", "amount"),
        (
            "Yes, to my gift card | Yes, use PayPal | Yes, my Mastercard | Yes, also use my gift card",
            "payment",
        ),
        ("Yes, return the kettle, keyboard and teapot", "value"),
        ("Yes, cancel it | Yes, exchange them", "action"),
        ("Yes. Is there a fee? | Yes, how much will I get? | Yes? | Yes. Can I undo it?", "question"),
    ],
)
def test_a_doubt_is_explained(said, why):
    doubts = {one: read(one, RETURN, CALL).doubt for one in each(said)}
    assert {one: doubt for one, doubt in doubts.items() if why not in doubt} == {}


def test_what_is_not_recognised_confirms_nothing():
    said = """Yes, and the teapot too | Yes, also return the teapot | Yes. My wife has the final say
    | Yes, return one | Yes, the whole order | Yes. Where will the money go? | Confirm the order number
    | Yes, I appreciate that you will send it to Bob | Yes, return everything in the order
    | Yes, send it to my office | Yes, on Friday | Yes, after that | Yes. After that, cancel it for me
    | Correct the address | good morning | I need to confirm | Yes, I will confirm | Can you confirm?
    | Yes, please confirm the amount | Please confirm what you will do | Yes, the other order
    | Yes. Also, has my other order shipped? If so, leave this one | Yes, thanks for asking, I want it in cash
    | Yes. Can you refund W7654321? | ok, where is my other order? | Yes 👎 | She said yes | Yes, also.
    | Yes, I have another question | Yes, that's my order | Yes, I got it | Yes, what about the teapot?
    | Yes, I want to know the total | Yes, also make it 3 | Yes, for the other one"""
    assert verdicts(said, {"other"}) == []


@pytest.mark.parametrize(
    "rest",
    [
        "Also, has my other order shipped?",
        "and W7654321 too",
        "Same for W7654321.",
        "How long will the refund take?",
        "After that, I'd like to talk about my watch.",
        "W7654321也取消",
    ],
)
def test_a_request_about_something_else_is_handed_on(rest):
    reading = read(f"Yes, that's right. {rest}", RETURN, CALL)
    assert (reading.verdict, reading.rest) == ("yes", rest)
    assert judge(f"Yes. {rest}") == "other"


def test_plain_answers_in_other_languages():
    yeses = """Sí | si | Sí, por favor | si, gracias | ¡Claro que sí! | Vale, adelante | Sí, es correcto
    | Oui | Oui, c'est ça, merci | D'accord | Oui, s’il vous plaît | Allez-y | Ja | Ja, bitte | Ja, das stimmt
    | Einverstanden, danke schön | Sim | Sim, pode prosseguir | Isso mesmo, obrigada | はい
    | はい、お願いします。 | それでお願いします | はい、間違いありません
    | はい、返品してください | 好的，退货吧"""
    noes = """No, gracias | Claro que no | Mejor no | Non | Non merci | Pas du tout | Nein | Nein, danke
    | Lieber nicht | Não | nao, obrigado | Claro que não
    | いいえ | いいえ、結構です | やめてください | ううん"""
    assert (verdicts(yeses, {"yes"}), verdicts(noes, {"no"})) == ([], [])


def test_reservations_and_false_friends_in_other_languages_are_never_a_yes():
    said = """si es gratis | Sí, si es posible | si es correcto | Sí, pero mañana | sí, espera | ¿Sí? | ja ja
    | Oui, mais demain | oui si possible | Oui, attendez | merci | Ja, aber | ja, wenn es geht | Ja, nicht
    | danke | Sim, no cartão | no cartão | Sim, mas depois | sim, se for grátis | pois sim | pois não
    | 結構です | いいです | 大丈夫 | 大丈夫です | はい、結構です
    | はい、でも明日 | はい、ちょっと待って | はいはい
    | ええと | 無料ならお願いします | そうですか | はい、返品しないで | 好的，不过等一下"""
    assert verdicts(said, {"other"}) == []


def test_a_rulebooks_phrases_are_judged_like_the_built_in_ones():
    own = Phrases(yes=["Tak", "Ship it!"], no=["nie teraz", "all good"])
    said = {"tak": "yes", "Ship it, thanks": "yes", "Nie teraz.": "no", "all good": "no"}
    said |= dict.fromkeys(["tak?", "tak, if it is free", "tak, nie teraz", "don't ship it", "taken"], "other")
    assert {one: judge(one, phrases=own) for one in said} == said
    assert judge("tak") == "other"
