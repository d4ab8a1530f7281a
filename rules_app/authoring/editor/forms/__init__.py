"""One form for each kind of entry."""

from .action import ActionForm
from .base import EntryForm
from .checks import InvariantForm, ScenarioForm
from .field import FieldForm
from .rows import RuleForm, ScoreRowForm
from .simple import FindingKindForm, IntentForm, LevelForm, LookupForm, SettingsForm
from .table import TableForm

FORMS: dict[str, type[EntryForm]] = {
    "intents": IntentForm,
    "fields": FieldForm,
    "tables": TableForm,
    "lookups": LookupForm,
    "levels": LevelForm,
    "actions": ActionForm,
    "rules": RuleForm,
    "invariants": InvariantForm,
    "scenarios": ScenarioForm,
    "scoring": ScoreRowForm,
    "finding_kinds": FindingKindForm,
    "settings": SettingsForm,
}
