"""Two people's edits, and the choices between them, as made in the console."""

import html
import re

from rules_app.authoring.editor.entries import rename_enum_value, save_entry


def edit(version, user, section, name, called=None, **changes):
    entry = version.entries.get(section=section, name=name)
    seen = {"entry_id": entry.pk, "token": entry.token}
    data = entry.data | changes
    save_entry(version=version, user=user, section=section, name=called or name, data=data, **seen)


def rename_status(version, user, old, new):
    field = version.entries.get(section="fields", name="status")
    rename_enum_value(version=version, user=user, entry_id=field.pk, old=old, new=new)


def clashes(page):
    """The name of each clash's radio buttons, by its heading."""
    found = re.findall(r'<legend>([^<]*?) <span.*?name="(\w+)"', page.content.decode(), re.DOTALL)
    return {html.unescape(label): name for label, name in found}


def tick(page, label):
    """What the checkbox in a change's row sends."""
    pattern = rf'name="(\w+)"\s+value="(\w+)"[^>]*\saria-label="[^":]*: {re.escape(label)}"'
    name, value = re.search(pattern, page.content.decode()).groups()
    return {name: value}


def rules_of(document):
    return {rule["id"]: rule for rule in document["rules"]}
