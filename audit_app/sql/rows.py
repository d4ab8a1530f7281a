"""Making a model's instance without its constructor, which sends signals and sets fields one by one."""

from functools import cache
from typing import Any, TypeVar

from django.db import models
from django.db.models.base import ModelState

M = TypeVar("M", bound=models.Model)


def new(model: type[M], **values: Any) -> M:
    """Like `model(**values)`."""
    constants, made, links = _blueprint(model)
    row = with_values(model, constants | values)
    for name, make in made.items():
        if name not in values:
            row.__dict__[name] = make()
    for name in links.keys() & values.keys():
        related = row._state.fields_cache[name] = row.__dict__.pop(name)
        row.__dict__[links[name]] = related and related.pk
    if len(row.__dict__) != len(constants) + 1:
        raise TypeError(f"{model.__name__} has no field {', '.join(values.keys() - {*constants, *links})}")
    return row


def with_values(model: type[M], values: dict[str, Any]) -> M:
    """An instance whose `__dict__` is `values` itself, which must have a value for every column."""
    row = model.__new__(model)
    row.__dict__ = values
    row._state = ModelState()
    row._state.fields_cache = {}
    return row


@cache
def _blueprint(model: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, str]]:
    """A model's defaults, those of its defaults that are callable, and its foreign keys' attribute names."""
    fields = model._meta.concrete_fields
    return (
        {field.attname: field.get_default() for field in fields},
        {field.attname: field.default for field in fields if field.has_default() and callable(field.default)},
        {field.name: field.attname for field in fields if field.is_relation},
    )
