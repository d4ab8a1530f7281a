import pytest

from audit_app.recording.masks import token, without_personal_values
from audit_app.recording.personal import names_a_secret, personal_values
from tests.agents import database_dump
from tests.audit.lists import ids_of, ids_on


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("my email is Jo.Bloggs+shop@Example.co.uk.", "jo.bloggs+shop@example.co.uk"),
        ("我的邮箱是jo@example.com谢谢", "jo@example.com"),
        ("GET /users?email=jo%40example.com", "jo@example.com"),
        ('{"text": "hi\\njo@example.com"}', "jo@example.com"),
        ("ｊｏ＠ｅｘａｍｐｌｅ．ｃｏｍ", "jo@example.com"),
        ("try +44 20 7946 0958 today", "+442079460958"),
        ("+14155550132", "+14155550132"),
        ("it is (415) 555-0132", "4155550132"),
        ("+1 (415) 555-0132", "+14155550132"),
        ("415-555-0132 9 to 5", "4155550132"),
        ("415.555.0132x12", "4155550132"),
        ("order A1001 415-555-0132", "4155550132"),
        ("415\u2013555\u20130132", "4155550132"),
        ("0044 20 7946 0958", "00442079460958"),
        ("98765 43210 is my mobile", "9876543210"),
        ("refund 450 4111  1111  1111  1111", "4111111111111111"),
        ("jo@пример.рф", "jo@пример.рф"),
        ("the password is 'correct horse battery'", "correct horse battery"),
        ("password is S3cret;x,y!", "S3cret;x,y!"),
        ("020 7946 0958", "02079460958"),
        ("07700 900123", "07700900123"),
        ("06 12 34 56 78", "0612345678"),
        ("我的手机13812345678", "13812345678"),
        ("call me on 4155550132", "4155550132"),
        ("call me after 5pm at 4155550132", "4155550132"),
        ("please ring my wife on 4155550132", "4155550132"),
        ("I'm on 4155550132", "4155550132"),
        ("we\u2019re reachable at 4155550132 all day", "4155550132"),
        ("pay it to DE89 3704 0044 0532 0130 00 by Friday", "DE89370400440532013000"),
        ("iban:gb29nwbk60161331926819.", "GB29NWBK60161331926819"),
        ("order AT12 BE68-5390-0754-7034 then", "BE68539007547034"),
        ("账号NO9386011117947谢谢", "NO9386011117947"),
        ("BE68  5390\r\n0754  7034", "BE68539007547034"),
        ("to DE 89 3704 0044 0532 0130 00", "DE89370400440532013000"),
        ("IBANBE68.5390.0754.7034", "BE68539007547034"),
        ("my IBAN is DE89 3704 0044 0532 0130 01", "DE89370400440532013001"),
        ("0171/2345678", "01712345678"),
        ("phone 0151 / 234 567 89", "015123456789"),
        ("try +49 171/2345678", "+491712345678"),
        ("415/555-0132", "4155550132"),
        ("you can get me on 4155550132", "4155550132"),
        ("card 4111 1111 1111 1111 12/27", "4111111111111111"),
        ("my card pin 1234", "1234"),
        ("my number's 4155550132", "4155550132"),
        ("the best number is 4155550132", "4155550132"),
        ("My phone number has changed to 4155550132", "4155550132"),
        ("the phone number is now 4155550132", "4155550132"),
        ("mi teléfono es 612345678", "612345678"),
        ("Telefon: 01711234567", "01711234567"),
        ("Authorization: Token abcdef123456", "abcdef123456"),
        ("pw: hunter2", "hunter2"),
        ("my phone number is 555-0132", "5550132"),
        ("use 4111 1111 1111 1111 12/28", "4111111111111111"),
        ("5555-5555-5555-4444", "5555555555554444"),
        ("for my order, 378282246310005", "378282246310005"),
        ("pay the order with 4242424242424242.", "4242424242424242"),
        ("my card number is 4111 1111 1111 1112", "4111111111111112"),
        ("card #4111111111111111", "4111111111111111"),
        ("my password is hunter2, please help", "hunter2"),
        ("my password is sunshine", "sunshine"),
        ("Password: Tr0ub4dor&3", "Tr0ub4dor&3"),
        ("密码是abc123", "abc123"),
        ("cvv 737", "737"),
        ("Authorization: Bearer abc123def456", "abc123def456"),
        ("/x?access_token=a1b2c3d4e5&page=2", "a1b2c3d4e5"),
        ('{"api_key": "k-77 x"}', "k-77 x"),
        ("here: sk-proj-abcdefghijklmnop1234", "sk-proj-abcdefghijklmnop1234"),
        ("eyJhbGciOi.eyJzdWIiOiIx.c2lnbmF0dXJl", "eyJhbGciOi.eyJzdWIiOiIx.c2lnbmF0dXJl"),
        ("postgres://shop:s3cret@db/orders", "s3cret"),
    ],
)
def test_a_personal_value_is_found_in_text_and_masked(text, value):
    assert personal_values(text) == [value]
    assert token(value) in without_personal_values(text)


@pytest.mark.parametrize(
    "text",
    [
        "order #W2378156, SO1002 and 112-1234567-1234567",
        "items 1151293680 4983901480 and 9612497925",
        "tracking 1Z999AA10123456784, 9400 1000 0000 0000 0000 00 or 7946 4479 0132",
        "0123 4567 8901; I paid 100 200 1500",
        "tracking number 4111111111111111",
        "order 13812345678, order number: 415-555-0132",
        "1,234,567.89 or 1 234 567.89 or +1250000.50, $4155550132",
        "2026-01-31 10:00, 01-02-2026 10:30, 01.02.2026, 2026-01-31T10:00:00.123456+08:00",
        "call me on 2026-01-31",
        "call me on 01/02/2026 or 2026/02/01 10:30, about invoice 0171/2345678 at /items/0171/2345678",
        "I'm on 1200000 a year, I'm on order 4155550132, I am on #4155550132",
        "DE89370400440532013001, SO89370400440532013000, DE893704004405320130001, RR123456785GB",
        "the rolling pin 1234 and a Lapel Pin: 5678",
        "the phone 1151293680 is broken, so swap it for the smartphone 1507389580 and a ring 7706410293",
        "call me about the refund on 1151293680",
        "the pin is bent, on the sk-8-board-deluxe-edition-xl",
        "credit_card_9513926, gift_card_4111111111111111",
        "01234567-8901-4234-8678-901234567890, 192.168.100.200",
        "barcode 4006381333931, logo@2x.png, 3 @ 4.50",
        "my password is wrong, the pin is missing, I forgot my password again",
        "the secret is patience; a token of thanks; Basic economy; next_page_token=a1b2c3d4e5",
    ],
)
def test_ids_amounts_dates_and_ordinary_words_are_left(text):
    assert personal_values(text) == []


def test_a_slash_between_two_phone_numbers_does_not_join_them():
    assert personal_values("+44 20 7946 0958 / 020 7946 0959") == ["+442079460958", "02079460959"]


def test_a_key_says_what_a_value_is():
    data = {
        "phoneNumber": 4155550132,
        "card": {"number": "4000 0000 0000 0000", "brand": "visa"},
        "headers": {"Cookie": "sid=abc123", "X-Api-Key": "letmein"},
        "tracking_id": ["4111111111111111"],
        "said": "it was 4111111111111111",
        "authorization": "approved",
        "max_tokens": 1000000,
        "Smartphone": "1801728040",
        "Headphones": "6992792935",
        "Rolling Pin": "6992792936",
    }
    assert personal_values(data) == ["4155550132", "4000000000000000", "sid=abc123", "letmein"]


@pytest.mark.parametrize(
    "name",
    [
        *("token", "refresh_token", "sessionToken", "csrftoken", "X-Auth-Token", "bearer", "jwt"),
        *("Authorization", "cookie", "Set-Cookie", "credential", "credentials", "passwd", "pin", "cvc"),
        *("private_key", "privateKey", "PRIVATE-KEY-PEM", "secret_access_key"),
    ],
)
def test_the_names_of_credentials(name):
    assert names_a_secret(name)


@pytest.mark.parametrize(
    "name", ["max_tokens", "page_token", "token_count", "author", "shipping", "key", "gift_card", "secretary"]
)
def test_names_that_only_look_like_them(name):
    assert not names_a_secret(name)


def test_an_iban_is_masked_whole_and_found_however_it_is_spaced(gate, viewer):
    answer = gate.say("please pay it into NL91 ABNA 0417 1643 00, thanks")
    assert "ABNA" not in database_dump() and "1643 00" not in database_dump()
    assert ids_on(viewer.post("/audit/", {"q": "nl91abna0417164300"}, follow=True)) == ids_of(answer)
