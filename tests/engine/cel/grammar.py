"""Random expressions over all of CEL. Their numbers are ones on which doubles, too, are exact."""

import re

DATA = {
    "count": 7,
    "price": 2.5,
    "word": "Tea, café",
    "flag": True,
    "order": {"total": 12.25, "tags": ["a", "b", "a"], "gone": None, "lines": [{"n": 0.5}, {"n": 4.0}, {}]},
}
TYPES = {"count": "integer", "price": "number", "word": "string", "flag": "boolean", "order": "object"}
NOW = "2026-03-31T20:15:30.250Z"

# A capital in angle brackets stands for an expression of a type. The forms before the bar have none.
FORMS = {
    "I": "0;1;2;-3;0x10;count|(<I> + <I>);<I> - <I>;<I> * <I>;(<I>) / (<I>);(<I>) % (<I>);-(<I>);size(<L>);"
    "(<S>).size();int(<D>);int(<T>);int(<U>);int(string(<I>));(<L>)[<I>];math.abs(<I>);math.sign(<I>);"
    "math.least(<I>, <I>);math.greatest(<L>);math.greatest(<I>, <I>, <I>);(<S>).indexOf(<S>);"
    "(<S>).lastIndexOf(<S>, <I>);(<T>).getHours();(<T>).getDayOfWeek('Asia/Tokyo');(<R>).getMinutes();"
    "(<T>).getMilliseconds();math.bitAnd(<I>, <I>);math.bitNot(<I>);(<O>).orValue(<I>);(<O>).value();"
    "(<M>).a;(<M>)[<S>];size(<M>);size(bytes(<S>));cel.bind(v, <I>, v * v + <I>)",
    "U": "1u;6u;0xAu|(<U> + <U>);(<U> - <U>);(<U> / <U>);uint(<I>);uint(<D>);math.bitXor(<U>, <U>)",
    "D": "0.0;.5;-1.25;3e1;price;order.total;order.lines[1].n|(<D> + <D>);<D> - <D>;<D> * <D>;(<D>) / 4.0;"
    "-(<D>);double(<I>);double('1.5');math.ceil(<D>);math.floor(<D>);math.round(<D>);math.trunc(<D>);"
    "math.abs(<D>);math.sign(<D>);math.sqrt(6.25);math.least([<D>, <D>]);order.lines[<I>].n",
    "S": "'';'a';\"b\";'\\u00e9\\n';r'\\d';'''x'y''';word|(<S> + <S>);string(<I>);string(<T>);string(<R>);"
    "string(<B>);(<S>).upperAscii();(<S>).lowerAscii();(<S>).trim();(<S>).charAt(<I>);(<S>).reverse();"
    "(<S>).substring(<I>);(<S>).substring(<I>, <I>);(<S>).replace(<S>, <S>);(<S>).replace(<S>, <S>, <I>);"
    "(<W>).join();(<W>).join(<S>);(<W>)[<I>];strings.quote(<S>);string(b'a\\x62' + bytes(<S>));"
    "'%d%% %s %.1f %x'.format([<I>, <S>, <D>, <I>]);'%s %e'.format([<L>, <D>]);string(price)",
    "B": "true;false;flag|<B> && <B>;<B> || <B>;(<B> || <B>) && <B>;!(<B>);<I> < <I>;"
    "<D> >= <D>;<I> <= dyn(<D>);"
    "<S> > <S>;<T> < <T>;<R> <= <R>;(<B>) < (<B>);dyn(<X>) == dyn(<X>);<L> != <L>;<M> == <M>;<O> == <O>;"
    "dyn(<X>) in <L>;<S> in <W>;dyn(<X>) in <M>;has((<M>).a);has(order.gone);has(order.?no.more);"
    "(<L>).all(v, v > <I>);(<L>).exists(v, 4 / v == <I>);(<L>).exists_one(count, count > 1 && <B>);"
    "(<M>).all(k, k != <S>);order.lines.exists(l, l.n > <D>);order.lines.all(l, l.n > <D>);(<O>).hasValue();"
    "(<S>).contains(<S>);(<S>).startsWith(<S>);(<S>).endsWith(<S>);(<S>).matches('^[a-z]*$');bool(<S>);"
    "type(<X>) == type(<X>);type(<X>) == int;math.isFinite(<D>);math.isNaN(<D>);<U> > <U>;dyn(<X>) == null;"
    "optional.ofNonZeroValue(<X>).hasValue()",
    "L": "[];[1, 0, 2];lists.range(3)|[<I>, <I>,];(<L> + <L>);(<L>).map(v, v + <I>);"
    "(<L>).map(v, v > <I>, -v);"
    "(<L>).filter(v, <B> || v == 1);(<L>).sort();(<L>).sortBy(v, -v);(<L>).reverse();(<L>).distinct();"
    "(<L>).slice(<I>, <I>);[<L>, <L>].flatten();[[<L>], <L>].flatten(2);[?<O>, <I>];"
    "(<L>).map(v, size((<L>).filter(w, w < v)))",
    "W": "['b', 'a'];order.tags|(<S>).split(<S>);(<S>).split(<S>, <I>);(<W>).sort();(<W>).distinct();[<S>]",
    "M": "{'a': 1};{}|{'a': <I>, 'b': <I>};{<S>: <I>};{?'a': <O>, 'c': 2}",
    "O": "optional.none();optional.of(2)|(<L>)[?<I>];(<M>).?a;(<M>)[?<S>];(<O>).or(<O>);(<L>).first();"
    "(<L>).last();(<O>).optMap(v, v + 1);(<O>).optFlatMap(v, (<L>)[?v]);optional.of(<M>).a;"
    "optional.of(<L>)[?<I>];optional.of(<M>).?a",
    "T": "now;timestamp('2026-01-01T00:00:00+02:00')|(<T> + <R>);(<T> - <R>);(<R> + <T>);timestamp(<I>)",
    "R": "duration('90m');duration('-1.5s')|(<T> - <T>);(<R> + <R>);(<R> - <R>);duration(string(<I>) + 'h')",
}
ODD = ["order.gone", "order.nothing", "order.gone.deeper", "dyn(word)", "dyn(flag)", "dyn(order.tags)"]


def expression(random, kind="X", depth=3):
    """One in thirty of its parts is a null, an absent key or a value of another type."""
    if kind == "X":
        kind = random.choice("IIUDDSSBBBBLLWMTR")
    if random.random() < 1 / 30:
        return random.choice(ODD)
    leaves, branches = (forms.split(";") for forms in FORMS[kind].split("|", 1))
    if depth == 0 or random.random() < 0.2:
        return random.choice(leaves)
    form = random.choice([*branches, f"(<B> ? <{kind}> : <{kind}>)"])
    return re.sub(r"<([A-Z])>", lambda part: expression(random, part[1], depth - 1), form)
