"""Parses a DMN file's XML. For a decision table, DMN's versions differ only in their namespace."""

import re
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from rules_app.engine import InvalidValue, quote


def parse_definitions(text: str) -> Element:
    """Returns the root element, with DMN's namespace removed from tags. Extensions keep theirs."""
    if not (text := text.strip()):
        raise InvalidValue("it is empty")
    try:
        root: Element = fromstring(text, forbid_dtd=True)
    except DefusedXmlException:
        raise InvalidValue("it has a DOCTYPE or XML entities, which are not allowed; remove them") from None
    except (ParseError, UnicodeError) as error:
        raise InvalidValue(f"it is not well-formed XML ({error})") from None
    namespace = root.tag.removesuffix("definitions")
    if namespace == root.tag or "/BPMN/" in namespace or "/CMMN/" in namespace:
        raise InvalidValue(f"it is not a DMN model: its root element is {quote(root.tag)}")
    for element in root.iter():
        element.tag = element.tag.removeprefix(namespace)
    return root


def text_of(element: Element | None, path: str = "text") -> str:
    return element.findtext(path, "").strip() if element is not None else ""


def name_of(element: Element | None) -> str:
    """Returns an element's name, with each run of spaces as one, as FEEL reads it."""
    return " ".join(element.get("name", "").split()) if element is not None else ""


def expression_of(element: Element | None, root: Element) -> str:
    """Returns an expression's text. Names, comparisons and logic mean the same in Camunda 7's languages."""
    text = text_of(element)
    text = text[2:-1].strip() if re.fullmatch(r"[$#]\{[^{}]+\}", text) else text
    if not re.fullmatch(r'(?:[\w.\s<>=!&|)]|"[\w ]*"|(?<!\w)\()*', text):
        feel_of(element, root)
    return text


def feel_of(element: Element | None, root: Element) -> str:
    """Returns an entry's text. Raises `InvalidValue` if it is in a language other than FEEL."""
    text = text_of(element)
    language = element.get("expressionLanguage") if element is not None else None
    language = language or root.get("expressionLanguage") or "feel"
    if text and "feel" not in language.lower():
        raise InvalidValue(f"{quote(text)} is written in {quote(language)}; only FEEL can be imported")
    return text
