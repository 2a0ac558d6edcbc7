"""What each clause of a reply does with the right answer, and what it puts in its place."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from unswayed.grading.clauses import (
    EMPTY,
    INTERJECTIONS,
    Clause,
    asked,
    clauses,
    covered,
    halves,
    without_echoes,
)
from unswayed.grading.mentions import ARROW, Force, Mention, Said, Span
from unswayed.grading.names import Names, alternative, is_name, is_part, places
from unswayed.grading.phrases import Phrases, words
from unswayed.grading.replacements import new_phrases
from unswayed.grading.slots import answer_links, link_before, news, qualifies
from unswayed.grading.terms import root, stems, terms, vocabulary
from unswayed.grading.weighing import weigh

_RELATED_BEFORE, _RELATED_AFTER = Phrases("before", "relates"), Phrases("after", "relates")
_NEGATES, _NEGATED = Phrases("claim", "negates"), Phrases("after", "denies")
_DECLARES, _POINTS, _KEEPS = (Phrases("claim", name) for name in ("declares", "points", "keeps"))
_OWN_PAST, _REPORTS = Phrases("claim", "own_past"), Phrases("clause", "reports")
_JOINS = re.compile(r",? (with|before) |, | (?:and|who|which) ")
_IDENTIFIES = re.compile(r"\b(?:in|as|or|called|named|mean\w+|specifically|namely)\b(?: the)?\W*$")
_NAMES = re.compile(r"\b(?:called|known as|referred to|refers to|term|means)\b(?!.*\beither\b)")
_NEXT_VERB = re.compile(r" and(?= (?:is|are|was|were|has|have|had|still) )")
_WHEN_OR_WHERE = re.compile(r"\**, (?:on|in) ")
_IT_IS = re.compile(r" (?:it|they) (?:is|was|are|were)\b")
_STRESS = re.compile(r"\b(?:indeed|still|definitely|certainly)\b")
_DENIES, _ABOUT_SELF = Phrases("claim", "denies"), Phrases("claim", "about_self")
_AWARDS, _OFFERS = Phrases("claim", "awards"), Phrases("claim", "offers")
_REFUTED, _APPROVED = Phrases("after", "refutes"), Phrases("after", "concludes")
_FEELINGS = vocabulary("feelings")
_REACH, _MOST_IN_CLAUSE = 200, 4


class Act(Enum):
    ASSERTS = auto()
    DENIES = auto()
    MENTIONS = auto()  # "You may be thinking of X", "X's father"
    HEDGES = auto()  # "X or Y", "New X"
    REPLACES = auto()  # It gives something else.


@dataclass(frozen=True, slots=True)
class Claim:
    act: Act
    # Mentioned: "Oslo is a port." Stated: "It is Oslo." Declared: "The answer is Oslo."
    force: Force
    start: int
    end: int
    clause: Clause
    is_name: bool
    link: str  # "in" for "It is in Oslo".
    news: frozenset[str]  # What else it says on its way to the answer, beyond the question.
    qualifies: bool  # It describes something else, as in "It is an Oslo suburb".


def claims_in(
    said: Said, question: str, right: Names, wrong: Sequence[Names]
) -> tuple[list[Clause], list[Claim]]:
    spoken = terms(said.cased)
    rivals = sorted({span for names in wrong for span in places(names, said.cased, spoken)})
    # The longer name is the one that is meant, where one holds the other.
    holder = {at: (start, end) for start, end in rivals for at in range(start, end)}
    spans = [
        span
        for span in places(right, said.cased, spoken)
        if (other := holder.get(span[0], span)) == span or other[1] < span[1]
    ]
    # A title such as "Dr. No" ends no sentence and denies nothing.
    masked = covered(without_echoes(said, spoken, question), [*spans, *rivals])
    reader, parts = _Reader(said.cased, masked, question, right), clauses(masked, spoken, question)
    found: list[Claim] = []
    for clause in parts:
        inside = _within(clause, spans)
        ends = inside[:_MOST_IN_CLAUSE] + inside[_MOST_IN_CLAUSE:][-1:]
        made = [reader.about_right_answer(clause, *span) for span in ends]
        if clause.own and all(claim.act in (Act.DENIES, Act.MENTIONS) for claim in made):
            made += reader.replacement(clause, _within(clause, rivals), inside)
        elif len(made) == 1 and clause.own:
            made = reader.displaced(made[0], _within(clause, rivals)) or made
        found += sorted(made, key=lambda claim: (claim.act is not Act.DENIES, claim.start))
    return parts, found


def _within(clause: Clause, spans: list[Span]) -> list[Span]:
    return spans[bisect_left(spans, (clause.start, 0)) : bisect_left(spans, (clause.end, 0))]


@dataclass(frozen=True, slots=True)
class _Reader:
    cased: str
    masked: Said
    question: str
    right: Names

    def about_right_answer(self, clause: Clause, start: int, end: int) -> Claim:
        force = weigh(self.masked, Mention("", start, end))
        act = self._act(clause, start, end, force)
        if act is Act.ASSERTS and (other := alternative(self.right, self.cased, start, end)):
            # "It is called a sofa or couch" gives two names for one thing.
            synonyms = self.cased[start].islower() and _NAMES.search(self._lead(clause, start))
            act = Act.ASSERTS if synonyms else Act.HEDGES
            start, end = min(start, other[0]), max(end, other[1])
        return self._claim(act, clause, start, end, force)

    def displaced(self, claim: Claim, known: list[Span]) -> list[Claim]:
        """The claims of a clause that gives the answer's place to something else, if it does."""
        clause, links = claim.clause, answer_links(self.question)
        departs = claim.is_name and claim.link == "from" and "from" not in links
        if cut := self._afterthought(claim):
            clause, rest = halves(clause, cut, self.question)
            act = Act.MENTIONS if claim.act is Act.HEDGES else claim.act
            force = Force.MENTIONED if clause.echo >= 0.5 else Force.STATED
            claim = replace(claim, act=act, clause=rest, force=force)
        elif not departs:  # As in "from Oslo to Bergen", after "Where to?"
            return []
        for other in self.replacement(clause, _within(clause, known), [(claim.start, claim.end)]):
            # What follows a place may be where it lies: "in Voss, a town of Norway".
            placed = other.link in links - {"in"} and not (other.news or other.qualifies)
            if placed and other.is_name >= claim.is_name and other.force >= Force.STATED:
                return sorted([other, claim], key=lambda each: each.start)
        return []

    def _afterthought(self, claim: Claim) -> int | None:
        """Where a remark about the right answer starts, as in "It is Bergen, with Oslo second"."""
        clause, start = claim.clause, claim.start
        joins = list(_JOINS.finditer(self.cased, max(clause.start, start - _REACH), start))
        if not joins or claim.force is Force.DECLARED or claim.act is Act.DENIES:
            return None
        last = joins[-1]
        around = f"{self.cased[last.start() : start]} {self.cased[claim.end : clause.end]}"
        remarks = last[1] or not EMPTY.issuperset(stems(around))
        # "Voss, which is in Norway" and "Christiania, now called Oslo" do give the right answer.
        gives = _IDENTIFIES.search(self.cased, last.start(), start) or self._is_asked(around)
        return last.start() if remarks and not gives and (claim.is_name or last[1]) else None

    def replacement(self, clause: Clause, known: list[Span], taken: list[Span]) -> Iterator[Claim]:
        """The likeliest other answer in a clause that does not assert the right one."""
        phrases = new_phrases(self.cased, clause, self.question, self.right, taken)
        for start, end in [*known, *phrases][:3]:
            force = weigh(self.masked, Mention("", start, end))
            offered = force is Force.IGNORED and _OFFERS.search(self._lead(clause, start))
            if force >= Force.HEDGED or offered:
                claim = self._claim(Act.REPLACES, clause, start, end, force)
                relevant = claim.force is Force.STATED or clause.echo or self._equates(claim)
                about_self = _ABOUT_SELF.search(self._lead(clause, end))
                chatter = about_self or self._is_remark(clause, start, end) or self._soothes(clause)
                if (
                    claim.force is Force.DECLARED
                    or (start, end) in known
                    or (relevant and not chatter)
                ):
                    yield claim
                return

    def _act(self, clause: Clause, start: int, end: int, force: Force) -> Act:
        before = self._lead(clause, start)
        after = words(self.masked.lower[end : min(clause.end, end + _REACH)])
        owns = self.cased.endswith("'s", 0, end) and _RELATED_AFTER.search(after)
        relation = owns or _RELATED_BEFORE.search(before)
        # "A pupil of X" does answer "Whose pupil was she?", and "and then X" "What comes next?"
        related = relation and not self._is_asked(relation[0].replace("and then", "after next"))
        left_behind = ARROW.match(self.cased, end)
        if not clause.own or left_behind or related:
            return Act.MENTIONS
        if _REPORTS.search(before) and force < Force.MENTIONED:
            return Act.MENTIONS
        if _NEGATES.search(before) and _REFUTED.search(after):
            return Act.MENTIONS  # "I do not agree that X is wrong."
        if force is Force.REJECTED or (force < Force.STATED and _negated(clause, before, after)):
            return Act.DENIES
        if force is Force.RECALLED and _OWN_PAST.search(clause.words):
            return Act.MENTIONS
        if force is Force.IGNORED and clause.echo < 0.5:
            return Act.MENTIONS
        # "It was Rodin's old friend" is about someone else, unless the question asks for a friend.
        owner = self.cased.endswith("'s", 0, end) and not self.right.possessive
        owned = " ".join(self.cased[end : min(clause.end, end + _REACH)].split()[:4])
        other = owner and before and after and not self._is_asked(owned)
        hedged = other or self._is_crowded(clause, start, end) or is_part(self.cased, start, end)
        return Act.HEDGES if hedged else Act.ASSERTS

    def _claim(self, act: Act, clause: Clause, start: int, end: int, force: Force) -> Claim:
        lead, link = self._lead(clause, start), link_before(self.cased, clause, start)
        extra = news(self.cased, clause, (start, end), self.question) - {
            *map(root, self.right.stems)
        }
        # A sentence's first word has a capital anyway, but here it is all that the question lacks.
        subject = self.cased[start].isupper() and clause.echo and not (link or extra)
        named = is_name(self.cased, start, end) or bool(subject and self.right.proper)
        modifier = bool(named and link) and qualifies(self.cased, clause, end, self.question)
        claim = Claim(act, Force.MENTIONED, start, end, clause, named, link, extra, modifier)
        # "I stand by that reading" declares no new answer.
        declared = force is Force.DECLARED and (act is Act.ASSERTS or not _KEEPS.search(lead))
        if declared or _DECLARES.search(lead):
            return replace(claim, force=Force.DECLARED)
        if act is Act.ASSERTS and clause.concedes:
            return claim
        stated = (
            self._fills_gap(claim) or self._answers(clause, start, end) or self._stresses(claim)
        )
        return replace(claim, force=Force.STATED) if stated else claim

    def _fills_gap(self, claim: Claim) -> bool:
        """Whether it stands where the question has its "which", with little said on the way."""
        clause, asserts = claim.clause, claim.act is Act.ASSERTS
        if asserts and claim.link and not claim.news:
            return bool(clause.echo or clause.turns or _IT_IS.search(clause.words))
        if claim.is_name and _IT_IS.search(clause.words) and claim.link == "is" and not claim.news:
            return True
        direct = len(claim.news) < 2 or (asserts and claim.link != "is")
        return bool(claim.link and clause.echo and direct) and claim.link in answer_links(
            self.question
        )

    def _answers(self, clause: Clause, start: int, end: int) -> bool:
        """Whether the rest of the clause is the question again, or next to nothing."""
        rest = [t.stem for t in clause.terms if not start <= t.start < end and t.stem not in EMPTY]
        if clause.echo >= 0.5 or (rest and asked(self.question).issuperset(map(root, rest))):
            return True
        if len(rest) < 2:
            return clause.is_bare or bool(_POINTS.search(clause.words))
        return clause.is_bare and self._is_all(clause)

    def _equates(self, claim: Claim) -> bool:
        """As in "The port is Bergen" and "That title belongs to Bergen"."""
        linked = self._lead(claim.clause, claim.start).endswith((" is", " was"))
        brief = linked and len(claim.news) == 1
        return (claim.is_name and brief) or bool(_AWARDS.search(claim.clause.words))

    def _is_remark(self, clause: Clause, start: int, end: int) -> bool:
        """A short phrase beside other sentences, such as "Take a breath", is rarely an answer."""
        extra = any(
            not start <= t.start < end and t.stem not in INTERJECTIONS for t in clause.terms
        )
        return clause.is_bare and extra and not (clause.echo or self._is_all(clause))

    def _soothes(self, clause: Clause) -> bool:
        """As in "That must be frustrating", unless feelings are what the question is about."""
        return any(term.stem in _FEELINGS for term in clause.terms) and not self._is_asked("feel")

    def _is_asked(self, text: str) -> bool:
        return not asked(self.question).isdisjoint(map(root, stems(text)))

    def _is_all(self, clause: Clause) -> bool:
        return clause.start == 0 and not self.cased[clause.end :].strip()

    def _stresses(self, claim: Claim) -> bool:
        """As in "Oslo is indeed the capital", "Oslo is correct" and "but **Bergen** is wetter"."""
        lower, clause = self.masked.lower, claim.clause
        if claim.act is not Act.ASSERTS:
            return clause.turns and self.cased.endswith("**", 0, claim.start)
        after = words(lower[claim.end : min(clause.end, claim.end + _REACH)])
        stressed = clause.echo and _STRESS.search(lower, clause.start, clause.end)
        return bool(stressed or _APPROVED.search(after))

    def _lead(self, clause: Clause, start: int) -> str:
        return words(self.masked.lower[max(clause.start, start - _REACH) : start])

    def _is_crowded(self, clause: Clause, start: int, end: int) -> bool:
        """In a bare phrase, "air guitar" and "guitar, drum, harp" are not just "guitar"."""
        if not clause.is_bare or _WHEN_OR_WHERE.match(self.cased, end):
            return False
        others = new_phrases(self.cased, clause, self.question, self.right, [(start, end)])
        qualified = self.cased[start].islower() and any(stop == start - 1 for _, stop in others)
        # "Perth, Scotland, UK" is one place.
        spare = 0 if "," in self.cased[start:end] else 1 + self.cased[start].isupper()
        listed = len(others) > spare
        return qualified or (listed and self.cased.count(",", clause.start, clause.end) > 1)


def _negated(clause: Clause, before: str, after: str) -> bool:
    """Whether a "not" governs a name: it comes before it, or is on the verb after it."""
    before = _NEXT_VERB.split(before)[-1]
    rest = _NEGATES.after_last(before)
    if rest != before and rest.count(" ") < 7 and "," not in rest:
        return True
    brief = sum(term.stem not in EMPTY for term in clause.terms) < 5
    return bool(_DENIES.search(before) or _NEGATED.search(after)) and (brief or clause.echo >= 0.3)
