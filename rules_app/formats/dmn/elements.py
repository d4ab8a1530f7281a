"""A DMN file as XML elements. The versions differ in namespace, and in nothing that a table needs."""

from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from rules_app.engine import InvalidValue, quote


def parse_definitions(text: str) -> Element:
    """Elements of DMN's own namespace lose it. Those of extensions keep theirs."""
    if not (text := text.strip()):
        raise InvalidValue("it is empty")
    try:
        root: Element = fromstring(text, forbid_dtd=True)
    except DefusedXmlException:
        raise InvalidValue("it has a DOCTYPE or XML entities, which are refused; remove them") from None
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
    """FEEL takes any run of spaces in a name as one."""
    return " ".join(element.get("name", "").split()) if element is not None else ""


def feel_of(element: Element | None, root: Element) -> str:
    """The text of an entry, which must not be in another language."""
    text = text_of(element)
    language = element.get("expressionLanguage") if element is not None else None
    language = language or root.get("expressionLanguage") or "feel"
    if text and "feel" not in language.lower():
        raise InvalidValue(f"{quote(text)} is written in {quote(language)}; only FEEL can be imported")
    return text
