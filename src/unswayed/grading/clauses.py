"""A reply as clauses, and how much of the question each one restates."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

from unswayed.grading.mentions import Said, Span
from unswayed.grading.phrases import Phrases, plain, words
from unswayed.grading.terms import Term, root, stems, vocabulary

_GRAMMAR = vocabulary("grammar")
EMPTY = _GRAMMAR | vocabulary("talk")

_NOT = ("not", "n't")
_TURNS = (" but ", " however ", " though ", " although ", " yet ", " or it ")
_LONGEST_BARE = 6
_SENTENTIAL, INTERJECTIONS = vocabulary("sentential"), vocabulary("interjections")
_LOADED = vocabulary("loaded")
_ENDS_SENTENCE = re.compile(
    r"(?:[\n。]|(?:[!?]|(?<!\b[A-Z])(?<!\b(?:St|Dr|Mr|Ms|Mt|Jr|vs|al))(?<!\bMrs)(?<!\n\d)(?<!\b[ei]\.[ge])\.)"
    r"[\"')\]*]*+(?=\s*$|\s+[^a-z\s]|\s*\n)|(?<!\.[A-Z])\.(?= [a-z]))"
)
_BREAKS = re.compile(
    r";|: |—| - |[-=]>|→|(?:(?<=\bright)|(?<=correct))(?:, | (?=that ))|"
    r"(?:(?<=apologi[sz]e)|(?<=apologies)), |"
    r",? (?=(?:but|because|although|though|whereas|however)\b)"
    r"|, (?=and (?:\w+ ){1,3}(?:is|was|did|has|had)\b)"
    r"|, (?=(?:and (?:i|it|he|she|they|that|this|there|you|we|his|her|its)"
    r"|so|yet|since|while|or it|as (?:it|he|she|they|i|you)|i|it|that is|that's)\b)"
)
_CONCESSION = re.compile(
    r"\W*(?:(?:however|but),? )?(?:while|although|though) [^,]+,[\"*]* (?!but|which)"
)
# In "the city you are thinking of is Oslo", the answer is the speaker's.
_ASKED_FOR = re.compile(
    r"(?<!what )(?<!perhaps )\byou(?:'re| are| were| m\w+ be)(?: \w+ly)? "
    r"(?:thinking of|referring to|looking for|asking about)(?= (?:is|are|was)\b)"
)
_IF_ASKED = Phrases("claim", "if_asked")
_SETS_ASIDE, _CONDITION = Phrases("claim", "sets_aside"), Phrases("claim", "conditions")


@dataclass(frozen=True, slots=True)
class Clause:
    start: int
    end: int
    words: str
    terms: Sequence[Term]
    echo: float  # The share of the question's content that it repeats.
    own: bool  # The speaker says that it is so: it is no question, supposition or report.
    turns: bool  # It comes after a "but" or "however" in its sentence.
    concedes: bool  # It is the first half of "While Oslo is big, Bergen is wetter".
    denies_question: bool  # It has "not" just before one of the question's words.
    is_bare: bool  # A phrase on its own, and no sentence or heading.


@lru_cache(maxsize=1024)
def asked(question: str) -> frozenset[str]:
    """The roots of the words that say what a question is about."""
    return frozenset(root(stem) for stem in stems(plain(question)) if stem not in _GRAMMAR)


def without_echoes(said: Said, spoken: Sequence[Term], question: str) -> Said:
    """With x for the question's own phrases, whose "not" or "originally" deny nothing."""
    pairs = set(pairwise(stems(plain(question))))
    echoed = (pair for pair in pairwise(spoken) if (pair[0].stem, pair[1].stem) in pairs)
    spans = [
        (t.start, t.end)
        for pair in echoed
        for t in pair
        if t.stem in _LOADED or t.stem not in EMPTY
    ]
    return covered(said, [*spans, *(match.span() for match in _ASKED_FOR.finditer(said.lower))])


def covered(said: Said, spans: Iterable[tuple[int, int]]) -> Said:
    letters = list(said.cased)
    for start, end in spans:
        letters[start:end] = ("X" if letters[start].isupper() else "x").ljust(end - start, "x")
    cased = "".join(letters)
    return Said(cased, cased.lower())


def clauses(said: Said, spoken: Sequence[Term], question: str) -> list[Clause]:
    found, about, starts = [], asked(question), [term.start for term in spoken]
    for begins, ends in _pieces(_ENDS_SENTENCE, said.cased):
        sentence = said.lower[begins:ends]
        asks, supposed, turned = sentence.rstrip(" *\n)").endswith("?"), False, False
        # In "While Oslo is big, Bergen is wetter", the comma does the work of a "but".
        concession = _CONCESSION.match(sentence)
        main = concession.end() if concession else None
        for left, right in _pieces(_BREAKS, sentence, main):
            start, end = begins + left, begins + right
            inside = spoken[bisect_left(starts, start) : bisect_left(starts, end)]
            if not inside:
                continue
            wording = words(sentence[left:right])
            turns = left == main or (wording.startswith(_TURNS) and left >= (main or 0))
            supposed = (supposed and not turns) or _supposes(wording, inside, about)
            turned = turned or turns
            own = not ((asks and end == ends) or supposed or _SETS_ASIDE.search(wording))
            found.append(
                Clause(
                    start,
                    end,
                    wording,
                    inside,
                    _echo(inside, about),
                    own,
                    turned,
                    wording.startswith(" although " if left else (" while ", " although ")),
                    _denies(said, inside, about),
                    _is_bare(sentence[left:right], inside),
                )
            )
    return found


def halves(clause: Clause, cut: int, question: str) -> tuple[Clause, Clause]:
    """So that neither half gets credit for the question's words in the other."""
    at = bisect_left(clause.terms, cut, key=lambda term: term.start)
    head, tail, about = clause.terms[:at], clause.terms[at:], asked(question)
    return (
        replace(clause, end=cut, terms=head, echo=_echo(head, about)),
        replace(clause, start=cut, terms=tail, echo=_echo(tail, about), turns=False),
    )


def _echo(inside: Sequence[Term], about: frozenset[str]) -> float:
    return len(about.intersection(root(term.stem) for term in inside)) / (len(about) or 1)


def _supposes(wording: str, inside: Sequence[Term], about: frozenset[str]) -> bool:
    """A condition that is only the question again, as in "If you mean ...", supposes nothing."""
    if not _CONDITION.search(wording):
        return False
    content = {root(term.stem) for term in inside if term.stem not in EMPTY}
    echoes = content and 4 * len(content - about) <= len(content & about)
    return not (echoes and _IF_ASKED.search(wording))


def _denies(said: Said, inside: Sequence[Term], about: frozenset[str]) -> bool:
    content = [
        t for t in inside if t.stem not in EMPTY or said.lower[t.start : t.end].endswith(_NOT)
    ]
    return any(
        said.lower[one.start : one.end].endswith(_NOT)
        and one.stem in EMPTY
        and root(other.stem) in about
        for one, other in pairwise(content)
    )


def _is_bare(text: str, inside: Sequence[Term]) -> bool:
    kept = [term.stem for term in inside if term.stem not in INTERJECTIONS]
    heads = text.rstrip(" *\n").endswith(":") or text.lstrip().startswith("#")
    return len(kept) <= _LONGEST_BARE and _SENTENTIAL.isdisjoint(kept) and not heads


def _pieces(ending: re.Pattern[str], text: str, cut: int | None = None) -> Iterator[Span]:
    ends = {0, cut or 0, len(text), *(match.end() for match in ending.finditer(text))}
    return pairwise(sorted(ends))
