"""Users' and models' words, made to stay words wherever they are put."""

import re
from collections.abc import Sequence

# Control codes drive a terminal, direction overrides reorder what follows them, and a lone
# surrogate cannot be encoded.
_ACTIVE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|~$&#!@]|(?<=\w):(?=[/\w+-]*[/:])|(?<=www)\.")
_MARKDOWN_OPENER = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+=]+(?: |$)))")
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # After a row's \\, an opening bracket or star would be taken for its argument.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "–": "--",
        "−": "$-$",
        "×": r"$\times$",
        "·": r"\textperiodcentered{}",
        "α": r"$\alpha$",
        "Δ": r"$\Delta$",
        "…": r"\ldots{}",
        "†": r"\dag{}",
    }
)
FORMULA_OPENER = r"^[\s\x{feff}]*[=+\-@＝＋－＠]|^[\t\r\n]"  # In polars' dialect.


def harmless(text: str) -> str:
    """The text with each control character spelled out. Newlines and tabs stay."""
    return _ACTIVE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def one_line(text: str) -> str:
    return " ".join(harmless(text).split())


def clipped(text: str, length: int) -> str:
    """On one line, and without its middle if too long, since names tend to differ at the end."""
    line = one_line(text)
    head = (length - 1) // 2
    return line if len(line) <= length else f"{line[:head]}…{line[head + 1 - length :]}"


def markdown_text(text: str) -> str:
    return _MARKDOWN_OPENER.sub(r"\1\\", _MARKDOWN.sub(r"\\\g<0>", one_line(text)))


def latex_text(text: str) -> str:
    return one_line(text).translate(_LATEX)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(words: Sequence[str]) -> str:
    *others, last = words or [""]
    return f"{', '.join(others)} and {last}" if others else last
