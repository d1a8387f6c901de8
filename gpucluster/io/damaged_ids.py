"""Refuses ids that a spreadsheet or R has damaged, such as #N/A, 1.2E+17, or 2 beside 2.0."""

import re
import unicodedata
from itertools import chain

import numpy as np

from ..errors import InputError
from ..graph.names import Names
from .cells import Table
from .dialect import COMMENT, SHEET_ERROR, line_at
from .values import PLAIN_INTEGER

FEW_WORDS = 5
"""Up to this many words among integer ids are more likely mistakes than names."""
TYPED_BY_HAND = 50_000
"""Among more names than this, looking for two spellings of one is not worth its time."""

_NUMERAL = re.compile(r"[0-9]+(\.[0-9]+)?([eE][+-][0-9]+)?|[0-9],[0-9]+E\+[0-9]+")
_ROUNDED = re.compile(r"[1-9]([.,][0-9]{1,5})?E\+(1[1-9]|[2-9][0-9])")
"""How Excel shows and saves a number of 12 digits or more."""


def refuse_damaged_ids(names: Names, u: np.ndarray, v: np.ndarray, table: Table) -> tuple[str, ...]:
    """Refuse text ids that show a misreading, and note those that may."""
    texts = names.array
    if not isinstance(texts[0], str):
        return ()

    def line_with(row: int) -> str:
        return table.place(int(np.argmax((u == row) | (v == row))))

    # The names are sorted, so those with the same first character lie together.
    tags, after_tags, digits, after_digits = np.searchsorted(texts, ["#", "&", "0", ":"])
    tagged = [k for k in range(tags, after_tags) if re.match(r"[#%]\w", texts[k])]
    if damaged := damaged_id(texts):
        name, fault = damaged
        raise InputError(fault.format(name=name, line=line_with(names.find(name) or 0)))
    if tagged and table.dialect.comment == COMMENT and (hidden := _hidden_line(table)):
        raise InputError(
            f"Line {hidden:,} could be a comment or an edge, since {line_with(tagged[0])} has a "
            f"vertex {texts[tagged[0]]!r}. Quote such names, or put a space after a comment's mark."
        )
    missing = int(np.searchsorted(texts, "NA"))
    if "NA" in texts[missing : missing + 1] and _is_missing_value(texts, table):
        raise InputError(
            f"R's missing value NA stands for a vertex on {line_with(missing)}. "
            "Remove such lines, or quote NA if it is a name."
        )
    whole = set(filter(PLAIN_INTEGER.fullmatch, texts[digits:after_digits]))
    if 0 < len(texts) - len(whole) <= min(FEW_WORDS, len(whole) // 2):
        row = next(k for k, name in enumerate(texts) if not PLAIN_INTEGER.fullmatch(name))
        return (f"read the ids as text, because of {texts[row]!r} on {line_with(row)}",)
    spelling: dict[str, str] = {}
    for name in texts if len(texts) <= TYPED_BY_HAND else ():
        key = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        if (other := spelling.setdefault(key, name)) != name:
            return (f"kept apart names that look alike, such as {other!r} and {name!r}",)
    return ()


def damaged_id(texts: np.ndarray) -> tuple[str, str] | None:
    """One of the sorted ids that a program has damaged, and a message with {name} and {line}."""
    tags, after_tags, digits, after_digits = np.searchsorted(texts, ["#", "$", "0", ":"])
    for name in filter(re.compile(SHEET_ERROR).fullmatch, texts[tags:after_tags]):
        return name, "The spreadsheet error {name} stands for a vertex on {line}."
    numerals = list(filter(_NUMERAL.fullmatch, texts[digits:after_digits]))
    for name in filter(_ROUNDED.fullmatch, numerals):
        return name, (
            "A spreadsheet has rounded the id {name} on {line}, which may merge vertices. "
            "Import the ids as text, and save the file again."
        )
    whole = set(filter(PLAIN_INTEGER.fullmatch, numerals)) if len(numerals) == len(texts) else ()
    for name in numerals if whole else ():
        if not name.isdigit() and (plain := f"{float(name.replace(',', '.')):.17g}") in whole:
            return name, (
                f"The ids {plain!r} and {{name!r}} ({{line}}) would be two vertices. "
                "Save both columns as integers."
            )
    return None


def _hidden_line(table: Table) -> int | None:
    found = re.compile(rb"(?m)^[#%]\w").search(table.data)
    return found and line_at(table.data, found.start())


def _is_missing_value(texts: np.ndarray, table: Table) -> bool:
    """Whether NA is bare in a file that quotes its words, as R's are."""
    words = chain(texts, table.header or ())
    word = next((w for w in words if w.isalnum() and not w.isdigit() and w != "NA"), None)
    return word is not None and f'"{word}"'.encode() in table.data and b'"NA"' not in table.data
