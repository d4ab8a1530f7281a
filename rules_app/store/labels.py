"""Reading a version's labels for the pages of the record."""

from collections.abc import Collection

from audit_app.display.labels import LIVE, Key, Labels
from rules_app import engine
from rules_app.labels import is_money
from rules_app.models import Agent, Version

from .versions import rulebook_of

_BUILT_IN = {
    "ACT_SEND_MESSAGE": "Send a message",
    "ACT_REFUSE": "Refuse",
    "ACT_HANDOFF": "Hand off to staff",
    "ACT_RETURN": "Return values",
}


def read_names(slugs: Collection[str]) -> dict[str, str]:
    return dict(Agent.objects.filter(slug__in=slugs).values_list("slug", "name"))


def read_labels(keys: Collection[Key]) -> dict[Key, Labels]:
    agents = Agent.objects.select_related("live").in_bulk({slug for slug, _ in keys}, field_name="slug")
    versions = {(slug, agent.live.number): agent.live for slug, agent in agents.items() if agent.live}
    if others := {number for slug, number in keys if number != LIVE and (slug, number) not in versions}:
        slugs = {agent.pk: slug for slug, agent in agents.items()}
        published = Version.objects.filter(
            agent__in=slugs, number__in=others, status=Version.Status.PUBLISHED
        )
        versions |= {(slugs[version.agent_id], version.number): version for version in published}
    return {
        key: labels_of(agent, versions.get(key, agent.live))
        if (agent := agents.get(key[0]))
        else Labels(key[0])
        for key in keys
    }


def labels_of(agent: Agent, version: Version | None) -> Labels:
    try:
        rulebook = rulebook_of(version)
    except engine.InvalidRulebook:  # The record must stay readable, whatever became of the version.
        return Labels(agent.name)
    return labels_in(rulebook, agent.name)


def labels_in(rulebook: engine.Rulebook, agent_name: str = "") -> Labels:
    catalog = rulebook.catalog
    questions = {f"ASK_{name.upper()}": f"Ask for {catalog.label_of(name)}" for name in catalog.user_fields}
    return Labels(
        agent_name,
        rules={rule.id: rule.spec.name for rule in rulebook.rules},
        actions={name: _BUILT_IN.get(name) or catalog.action_label(name) for name in catalog.actions}
        | questions
        | {"ASK_INTENT": "Ask what the customer meant"},
        intents={name: catalog.intent_label(name) for name in catalog.intents},
        fields={name: catalog.label_of(name) for name in catalog.fields},
        identifying=identifying_fields(catalog),
        amounts=amount_fields(catalog),
        prechecks={
            check.expression.source: words
            for action in catalog.actions.values()
            for check in action.prechecks
            if (words := engine.sentence_of(catalog, check.expression.source))
        },
    )


def amount_fields(catalog: engine.Catalog) -> tuple[str, ...]:
    return tuple(name for name, spec in catalog.fields.items() if spec.type == "number" and is_money(name))


def identifying_fields(catalog: engine.Catalog) -> tuple[str, ...]:
    """The fields that an action locks, and then the customer's values that something is looked up by.

    One of a fixed list, such as a cabin, identifies nothing.
    """
    locked = (name for action in catalog.actions.values() for name in action.spec.exclusive)
    inserted = (name for lookup in catalog.lookups.values() for name in lookup.inserts)
    keys = (name for name in inserted if name in catalog.user_fields and catalog.fields[name].type != "enum")
    names = dict.fromkeys((*locked, *keys))
    return tuple(name for name in names if name != catalog.subject)
