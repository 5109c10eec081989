"""Guesses which known word a misspelt one was meant to be, as catalog/spelling.c does."""

import re
from collections.abc import Sequence

LETTERS_MAX = 32  # Longer text is near no known word.

# What other formats call a key of apb.yml.
SYNONYMS = {
    "bindingparameters": "bind_parameters",
    "bindparams": "bind_parameters",
    "choices": "enum",
    "format": "display_type",
    "max": "maximum",
    "min": "minimum",
    "mutable": "updatable",
    "options": "enum",
    "params": "parameters",
    "planupdateable": "updates_to",
    "regex": "pattern",
}


def letters_of(word: str) -> str:
    return re.sub(r"[-_ ]", "", word.lower())[:LETTERS_MAX]


def edit_distance(a: str, b: str) -> int:
    """How many letters must be added, dropped, replaced or swapped with their neighbour."""
    d = [[i + j for j in range(len(b) + 1)] for i in range(len(a) + 1)]
    for i in range(1, len(a) + 1):
        for j in range(1, len(b) + 1):
            replaced = d[i - 1][j - 1] + (a[i - 1] != b[j - 1])
            d[i][j] = min(replaced, d[i - 1][j] + 1, d[i][j - 1] + 1)
            if i > 1 and j > 1 and a[i - 1] == b[j - 2] and a[i - 2] == b[j - 1]:
                d[i][j] = min(d[i][j], d[i - 2][j - 2] + 1)
    return d[-1][-1]


def nearest(word: str, known: Sequence[str]) -> str | None:
    written = letters_of(word)
    if SYNONYMS.get(written) in known:
        return SYNONYMS[written]
    distances = {candidate: edit_distance(written, letters_of(candidate)) for candidate in known}
    near = [c for c in known if distances[c] <= min(len(letters_of(c)) // 3, 3)]
    return min(near, key=distances.__getitem__, default=None)
