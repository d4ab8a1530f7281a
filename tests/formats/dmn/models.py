"""DMN models written for the tests."""

from xml.sax.saxutils import escape, quoteattr

import pytest

from rules_app import engine, formats

NAMESPACE = "https://www.omg.org/spec/DMN/20191111/MODEL/"


def entry(tag, text, attributes=""):
    return f"<{tag} {attributes}><text>{escape(text)}</text></{tag}>" if text is not None else ""


def column(name, kind="", values=None):
    typed = f'typeRef="{kind}"' if kind else ""
    return f"<input>{entry('inputExpression', name, typed)}{entry('inputValues', values)}</input>"


def output(name="out", kind="", values=None, default=None):
    attributes = (f"name={quoteattr(name)} " if name else "") + (f'typeRef="{kind}"' if kind else "")
    return (
        f"<output {attributes}>{entry('outputValues', values)}{entry('defaultOutputEntry', default)}</output>"
    )


def table(inputs, rows, outputs=None, policy="FIRST"):
    rules = (
        "".join(entry("inputEntry" if n < len(inputs) else "outputEntry", text) for n, text in enumerate(row))
        for row in rows
    )
    body = "".join([*inputs, *(outputs or [output()]), *(f"<rule>{rule}</rule>" for rule in rules)])
    return f'<decisionTable hitPolicy="{policy}">{body}</decisionTable>'


def decision(logic, name="Verdict", needs=()):
    links = "".join(
        f'<informationRequirement><requiredInput href="#{n}"/></informationRequirement>' for n in needs
    )
    return f'<decision id="{name}" name="{name}">{links}{logic}</decision>'


def input_data(name, kind, id):
    return f'<inputData id="{id}" name="{name}"><variable name="{name}" typeRef="{kind}"/></inputData>'


def model(*parts, namespace=NAMESPACE):
    return f'<definitions xmlns="{namespace}" name="m" namespace="urn:m">{"".join(parts)}</definitions>'


def simple(*parts, **more):
    return model(decision(table(*parts, **more)))


def read(source, chosen=""):
    content = source.encode() if isinstance(source, str) else source
    return formats.read(formats.Source("model.dmn", content, answers={"decision": chosen})).rulebook


def write_dmn(rulebook):
    return formats.write(rulebook.document, "dmn").content


def refusal(source, chosen=""):
    with pytest.raises(engine.InvalidRulebook) as caught:
        read(source, chosen)
    return str(caught.value)


def result(rulebook, facts):
    """The outputs, or None where DMN gives no result."""
    decided = rulebook.decide(facts)
    return decided.params if decided.action == "ACT_RETURN" else None
