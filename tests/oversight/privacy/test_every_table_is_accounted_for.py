import pytest
from django.apps import apps

from rules_app.oversight.privacy.stores import HANDLED, IMPERSONAL, REPORTED, STORES

OURS = ("audit_app", "console", "rules_app")


def test_every_model_is_reached_by_erasure_or_declared_to_hold_no_customer_data():
    """If this fails, add the model to STORES or IMPERSONAL in rules_app/oversight/privacy/stores.py."""
    declared = {label for store in STORES for label in (store.model, *store.along)}
    for listed in (HANDLED, REPORTED, IMPERSONAL):
        declared |= {f"{app}.{name}" for app, names in listed.items() for name in names.split()}
    assert declared == {model._meta.label for model in apps.get_models() if model._meta.app_label in OURS}


@pytest.mark.parametrize("store", STORES, ids=lambda store: store.model)
def test_a_store_names_columns_that_exist_and_some_way_to_reach_its_rows(db, store):
    columns = [*store.texts, *store.encrypted, *filter(None, (store.request, store.age))]
    rows = store.rows("desk")
    assert store.request or store.texts or store.encrypted
    assert rows.model._meta.label == store.model
    assert list(rows.values(*columns)) == []
