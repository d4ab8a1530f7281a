import pytest
from django.template import Context, Template

FIRST_THREE = '{% for name in names|slice:":3" %}{{ name }}{{ forloop|separator:names }} {% endfor %}'


@pytest.mark.parametrize(
    ("names", "shown"),
    [("a", "a. "), ("abc", "a, b, c. "), ("abcd", "a, b, c ")],
)
def test_a_list_ends_its_sentence_unless_it_is_cut_short(names, shown):
    assert Template(FIRST_THREE).render(Context({"names": list(names)})) == shown
