"""The DMN Technology Compatibility Kit's models, read in place."""

from decimal import Decimal
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.formats.dmn.models import read, result, write_dmn

KIT = Path(__file__).parents[4] / "shared" / "data" / "dmn"
SINGLE_HIT = [
    "0004-simpletable-U",
    "0005-simpletable-A",
    "0006-simpletable-P1",
    "0010-multi-output-U",
    "0108-first-hitpolicy",
]
READERS = {"xsd:decimal": Decimal, "xsd:string": str, "xsd:boolean": lambda text: text == "true"}

pytestmark = pytest.mark.skipif(not KIT.is_dir(), reason="the DMN kit is not in ../shared/data")


def value_in(node):
    value = node.find("{*}value")
    return READERS[value.get("{http://www.w3.org/2001/XMLSchema-instance}type")](value.text)


@pytest.mark.parametrize("name", SINGLE_HIT)
def test_a_single_hit_model_gives_the_kits_expected_values_before_and_after_an_export(name):
    rulebook = read((KIT / f"{name}.dmn").read_bytes())
    cases = ElementTree.parse(KIT / f"{name}-test-01.xml").findall("{*}testCase")
    assert cases
    for case in cases:
        facts = {node.get("name"): value_in(node) for node in case.findall("{*}inputNode")}
        node, expected = case.find("{*}resultNode"), case.find("{*}resultNode/{*}expected")
        parts = {part.get("name"): value_in(part) for part in expected.findall("{*}component")}
        outputs = parts or {node.get("name"): value_in(expected)}
        assert result(rulebook, facts) == result(read(write_dmn(rulebook)), facts) == outputs


def test_the_collecting_model_gives_the_kits_lists():
    rulebook = read((KIT / "0119-multi-collect-hitpolicy.dmn").read_bytes())
    cases = ElementTree.parse(KIT / "0119-multi-collect-hitpolicy-test-01.xml").findall("{*}testCase")
    assert cases
    for case in cases:
        facts = {node.get("name"): value_in(node) for node in case.findall("{*}inputNode")}
        items = [{part.get("name"): value_in(part) for part in item} for item in case.findall(".//{*}item")]
        assert rulebook.decide(facts).params == {"Approval Status": items}
