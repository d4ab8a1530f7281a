import pytest

from rules_app.language.personal_details import personal_details

DETAILS = """first_name lastName surname full-name customer_name cardholderName address billingAddress
address1 address_line_2 street zip postalCode dob date_of_birth passport_number drivers_license tax_id
account_number"""
OTHERS = "name product_name filename username ip_address address_id address_type city country gzip date"


@pytest.mark.parametrize("key", DETAILS.split())
def test_a_key_names_a_detail(key):
    assert personal_details({"order": [{key: "Value"}]}) == ["Value"]


@pytest.mark.parametrize("key", OTHERS.split())
def test_other_keys_do_not(key):
    assert personal_details({key: "Value"}) == []


@pytest.mark.parametrize(
    ("data", "tool", "found"),
    [
        ({"name": "Ida"}, "create_customer", ["Ida"]),
        ({"name": "Mug"}, "create_product", []),
        ({"name": "Ida", "email": None, "items": [{"name": "Mug"}]}, "", ["Ida"]),
        ({"address": {"line1": "The Mill", "state": "TX", "zip": 78750}}, "", ["The Mill", 78750]),
        ({"content": [{"text": '{"dob": "1990-04-05"}'}]}, "", ["1990-04-05"]),
        ("[not JSON] ship to 12 Alder Road", "", ["12 Alder Road"]),
    ],
)
def test_what_is_around_a_value_decides(data, tool, found):
    assert personal_details(data, tool) == found
