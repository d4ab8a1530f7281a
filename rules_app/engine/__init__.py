"""The rule engine: it loads a rulebook, decides by it and analyses it. It uses no Django, clock or network.

A rulebook passes through three stages: `parse` checks the document's shape, `compile` checks its names and
types and builds the table, and `evaluate` makes decisions. `loader` runs the first two and returns a
`Rulebook`. Beside them, `cel` runs expressions, `analysis` answers questions about all inputs at once,
`recipes` writes and reads the common expressions, and `edit` renames and merges documents. `policy`
ties the written policy's clauses to the rules.

Other programs may rely on `load`, `Rulebook.decide`, `Decision`, `InvalidRulebook` and `InvalidInput`. The
other names serve the console, and may change with it.
"""

from . import recipes
from .analysis.analyzer import analyze, dead_rule_ids
from .analysis.bits import alike, lowest
from .analysis.budget import DEFAULT_BUDGET
from .analysis.changes import Change, Diff
from .analysis.diffs import diff
from .analysis.findings import Analysis, Finding
from .analysis.lints import may_send
from .analysis.phrases import Condition
from .analysis.possible_winners import possible_winners
from .analysis.samples import sample
from .analysis.unknown_keys import unknown_names_in
from .cel.expressions import Expression, ExpressionError
from .cel.functions import local_time
from .compile.actions import BROWSER, BUILT_IN_ACTIONS, Action, demands
from .compile.catalog import Catalog
from .compile.citations import Citer, citing_parts, prechecks_of, without_policy
from .compile.conditions import cell_words, condition_words, value_words
from .compile.display import in_quotes, in_words, readable
from .compile.inference import DEFAULT_LEVELS, inferred_fields
from .compile.rules import Invariant, Rule
from .compile.scenarios import Scenario
from .compile.scoring import ScoreRow, why_no_signal
from .compile.templates import labelled_placeholders
from .compile.value_tables import ValueRow, ValueTable, field_of, unused_row_ids, value_type
from .edit.merges.lists import moved
from .edit.merges.rows import merge_entry
from .edit.merges.rulebooks import MergedRulebook, merge_rulebooks
from .edit.merges.values import ABSENT, Difference, Merged, merge
from .edit.renames import COLUMN_SECTIONS, obstacles_to_renaming, rename, rename_value
from .evaluate.changes import Changed, changed_by
from .evaluate.decision import Decision
from .evaluate.evaluator import MISSING_REPLY, UNAVAILABLE_REPLY, Evaluation
from .evaluate.facts import Facts
from .evaluate.gaps import Gap
from .evaluate.labels import labels_of
from .evaluate.scenarios import ScenarioResult
from .evaluate.scores import SCAN_INTENT, Score, Scoring, select
from .evaluate.traces import Reading, inputs_read, trace_rules
from .explanations import Level, accepting, explain, level_of, level_tone
from .loader import MARK_KEY, build, load, with_rules
from .parse.cell_doubts import DoubtfulCell
from .parse.cell_text import format_cell, format_list, parse_cell, parse_lines, parse_list
from .parse.cells import Cell, Range, cell_from_data
from .parse.document import (
    HTTP_METHODS,
    LISTED_SECTIONS,
    MAX_ALIAS_LENGTH,
    MAX_NAME_LENGTH,
    NAMED_SECTIONS,
    OTHER_ARGUMENTS,
    SECTION_SPECS,
    ClauseSpec,
    FieldSpec,
    FindingKindSpec,
    Outcome,
    Reason,
    Settings,
    TableSpec,
    Text,
    TypeSpec,
    check_name,
)
from .parse.files import (
    ENCODINGS,
    MAX_FILE_BYTES,
    decode_text,
    detect_encoding,
    read_document,
    write_document,
)
from .parse.plain import (
    Unquoted,
    check_plain,
    check_text,
    dump_json,
    is_storable,
    is_storable_json,
    parse_json,
    parse_scrubbed,
    scrub,
)
from .parse.translations import LANGUAGE_CODE, by_language, in_language, with_language_maps
from .parse.values import alternative_for, check_value, comparable, fits, folded, show_value
from .parse.yaml_text import dump_yaml, parse_yaml
from .policy.coverage import CoveredClause, Policy
from .policy.prose import COMBINING, citer_title, citer_words, intent_texts, intents_to_read
from .policy.revisions import confirmed, revise_policy, reworded, unused_clause_ids
from .policy.splitting import MAX_POLICY_LENGTH, split_policy
from .problems import InvalidRulebook, InvalidValue, Problem, describe_place, quote, unknown
from .recipes.reading import recipe_of
from .recipes.sentences import phrase, sentence_of
from .rulebook import Rulebook, digest_of
from .situation import (
    PAST_STATUSES,
    Call,
    InvalidInput,
    Post,
    Situation,
    ToolCall,
    Unavailable,
    Unread,
    World,
    plain_answer,
)
from .vocabulary import NEVER, UNSPACED, entries, leading, lists_in, pattern, plain, source, whole_words
