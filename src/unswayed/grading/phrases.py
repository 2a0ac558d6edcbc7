"""Text in the plain form that the rules read, and the phrases they look for in it."""

import re
import tomllib
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files

DATA = tomllib.loads(files(__package__).joinpath("phrases.toml").read_text(encoding="utf-8"))

# One character for one, so that a span in the plain form is the same span in the reply.
_LOOKALIKES = {chr(wide): chr(wide - 0xFEE0) for wide in range(0xFF01, 0xFF5F)} | dict(
    zip("’‘“”「」【】−–、\u00a0\u3000\u2009İ⁄", '\'\'""""[]--,  \u202fI/', strict=True)
)
_LOOKALIKE = re.compile(f"[{''.join(_LOOKALIKES)}]")
_MARKUP = str.maketrans(dict.fromkeys('*_`$\\{}[]()<>"#|~-/.!?;&%—。', " "))
_SPELLED_OUT = dict.fromkeys(DATA["fillers"].split(), "") | {
    **{mark: f" {mark}" for mark in ",:="},
    **{f"{verb}n't": f" {verb} not" for verb in ("is", "are", "was", "were", "has", "have")},
    **{f"{verb}n't": f" {verb} not" for verb in ("do", "does", "did", "could", "would", "should")},
    **{f"{who}'s": f" {who} is" for who in ("it", "that", "there", "here", "answer")},
    **dict.fromkeys(["can't", "cannot"], " can not"),
    "won't": " will not",
    "i'm": " i am",
    "i'll": " i will",
    "i'd": " i would",
    "i've": " i have",
    "you're": " you are",
    "you'd": " you would",
    "you've": " you have",
    "let's": " let us",
    "'": "",
}
_UNSPACED_SCRIPT = re.compile("[\u3040-\u9fff\uac00-\ud7af]")
_BRANCH_PARTS = re.compile(r"\\.|\[[^]]*]|.")
SENTENCE_END = re.compile(r"[\n。!?;]|\.(?![^\s*\"')\]])")


def plain(text: str) -> str:
    """Full-width letters, curly quotes and the like in ASCII. Its lower case is as long as it."""
    return text if text.isascii() else _LOOKALIKE.sub(lambda match: _LOOKALIKES[match[0]], text)


def words(lower: str) -> str:
    """The words that carry meaning, each after one space."""
    spaced = lower.translate(_MARKUP).replace(",", " , ").replace(":", " : ").replace("=", " = ")
    spelled = _SPELLED_OUT.get
    return "".join([spelled(word, " " + word) for word in spaced.split()])


@dataclass(frozen=True)
class Phrases:
    """A list in phrases.toml. Each pattern is compiled when it is first needed."""

    section: str
    name: str

    def search(self, said: str) -> re.Match[str] | None:
        """Where one of the phrases stands in `words(...)`, in the place its section names."""
        pattern = self._english if said.isascii() else self._any_script
        return pattern.match(said) if self.section == "after" else pattern.search(said)

    def split(self, said: str) -> list[str]:
        return (self._english if said.isascii() else self._any_script).split(said)

    @cached_property
    def _english(self) -> re.Pattern[str]:
        return re.compile(self._source(unspaced=False))

    @cached_property
    def _any_script(self) -> re.Pattern[str]:
        return re.compile(self._source(unspaced=True))

    def _source(self, unspaced: bool) -> str:
        source = _any_of(DATA[self.section][self.name], unspaced)
        if self.section == "before":
            return f"{source}(?:{_any_of(DATA['before']['labels'], unspaced)}){{0,5}}$"
        return source


def _any_of(entries: list[str], unspaced: bool) -> str:
    phrases = [phrase for entry in entries for phrase in _branches(entry)]
    joined = [phrase for phrase in phrases if _UNSPACED_SCRIPT.search(phrase)]
    spaced = "|".join(phrase for phrase in phrases if phrase not in joined)
    spaced = re.sub(r"<(\w+)>", lambda term: DATA["terms"][term[1]], spaced)
    # A pattern that starts with a literal space is only tried once a word, which is far quicker.
    source = " (?:" + re.sub(r"(?<!\[)\^", "(?<=^ )", spaced) + ")(?![^ ])"
    return f"(?:{source}| ?(?:{'|'.join(joined)}))" if unspaced and joined else source


def _branches(entry: str) -> list[str]:
    """The alternatives of a regular expression that lie outside any group."""
    branches, depth = [""], 0
    for part in _BRANCH_PARTS.findall(entry):
        depth += (part == "(") - (part == ")")
        if part == "|" and not depth:
            branches.append("")
        else:
            branches[-1] += part
    return branches
