"""Where doubles are exact, our evaluator gives what the CEL library gives."""

from datetime import datetime
from decimal import Decimal
from random import Random

import pytest
from cel_expr_python import cel
from cel_expr_python.ext import ext_bindings, ext_lists, ext_math, ext_optional, ext_strings

from rules_app import engine
from tests.engine.cel.grammar import DATA, NOW, TYPES, expression

LIBRARY = cel.NewEnv(
    variables=dict.fromkeys(TYPES, cel.Type.DYN) | {"now": cel.Type.TIMESTAMP},
    extensions=[
        ext_bindings.ExtBindings(),
        ext_lists.ExtLists(),
        ext_math.ExtMath(),
        ext_optional.ExtOptional(),
        ext_strings.ExtStrings(),
    ],
)
BOOK = engine.build(
    {"fields": {name: {"type": kind, "from": "context"} for name, kind in TYPES.items()}, "rules": []}
)


def by_the_library(source):
    """None stands for an error."""
    program = LIBRARY.compile(source, disable_check=True)
    try:
        result = program.eval(data=DATA | {"now": datetime.fromisoformat(NOW)})
    except RuntimeError:
        return None
    return None if result.type() == cel.Type.ERROR else result.plain_value()


def by_us(source):
    facts = BOOK.facts(BOOK.situation({"context": DATA, "now": NOW}))
    try:
        value = facts.evaluate(BOOK.catalog.scope.expression(source))
    except engine.ExpressionError:
        return None
    return float(value) if isinstance(value, Decimal) else value


@pytest.mark.parametrize("seed", range(4))
def test_random_expressions_have_the_librarys_value_or_fail_as_it_does(seed):
    random, with_a_value = Random(seed), 0
    for _ in range(400):
        source = expression(random, depth=random.choice([1, 2, 3]))
        try:
            ours = by_us(source)
        except engine.InvalidValue:
            with pytest.raises(RuntimeError):
                LIBRARY.compile(source)
            continue
        theirs = by_the_library(source)
        assert (type(ours), ours) == (type(theirs), theirs), source
        with_a_value += ours is not None
    assert with_a_value > 280


@pytest.mark.parametrize(
    "source",
    [
        "!!flag && --count == 7 && !!!false",
        "[count].map(count, count * count + .count)",
        "order.`total` // a comment, with 'a quote\n > 1.2e1",
        "order .? total . orValue ( 0.0 )",
        "flag ? 1 : flag ? 2 : 3",
        "flag?.5:1.0",
        "1in[1]",
        "[duration('-3599.999s'), duration('-61.5s'), duration('7200.5s'), duration('0s')]"
        ".map(span, [span.getHours(), span.getMinutes(), span.getSeconds()])",
        "-9223372036854775808",
        "1e999 > price && double('inf') > price",
        "{1: 'a', 2: 'b',}[dyn(1.0)]",
        "dyn(true) in [1] || dyn(1) in {true: 0} || dyn([1]) == [true]",
        "size([1, true, 1u, 1.0, [0], [false], [0.0]].distinct())",
        '\'\\x41\\101\\U0001F600\\?\' + """a\nb""" + R\'\\n\'',
        "false && order.nothing || order.nothing && false",
        "(order.nothing || true) && [0, 1].exists(n, 1 / n == 1)",
    ],
)
def test_corners_of_the_language_have_the_librarys_value(source):
    assert by_us(source) == by_the_library(source) is not None
