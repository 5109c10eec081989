"""The commands and the YAML that the README and the pages of docs/ show."""

import re
import textwrap
from dataclasses import dataclass

from harness.checkout import ROOT

PAGES = ["README.md", *sorted(str(p.relative_to(ROOT)) for p in ROOT.glob("docs/**/*.md"))]

_FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.M | re.S)
# A line with its continuations, and with its here-document if it has one.
_COMMAND = re.compile(r"^(?:.*\\\n)*(?:.*<<'?(\w+)'?\n(?:.*\n)*?\1|.+)$", re.M)
_PROMPTED = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.M)
# In a sentence, `kubectl apply` is a name. With more words it is something to type.
_INLINE = re.compile(r"`(kubectl [^` ]+ [^`]+|source [^`]+)`")


@dataclass(frozen=True)
class Example:
    text: str
    is_yaml: bool = False
    shown: str = ""  # what the page gives as its output


def examples(page: str) -> list[Example]:
    text = (ROOT / page).read_text()
    found = []
    for _, language, indented in _FENCE.findall(text):
        body = textwrap.dedent(indented)
        if language == "yaml":
            found.append(Example(body, is_yaml=True))
        elif body.startswith("$ "):
            found += [Example(command, shown=shown) for command, shown in _PROMPTED.findall(body)]
        elif language in ("sh", "bash", "shell"):
            found += [Example(m[0]) for m in _COMMAND.finditer(body) if not m[0].startswith("#")]
    inline = dict.fromkeys(_INLINE.findall(_FENCE.sub("", text)))
    fenced = {example.text for example in found}
    return found + [Example(command) for command in inline if command not in fenced]


def find(page: str, words: str) -> Example:
    """The example that is these words, or else the only one that has them."""
    having = [example for example in examples(page) if words in example.text]
    found = [example for example in having if example.text == words] or having
    assert len(found) == 1, f"{page} has {len(found)} examples with {words!r}"
    return found[0]
