"""Which of its claims a reply ends on. Each later one replaces, contests or adds to the last."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from unswayed.grading.claims import Act, Claim
from unswayed.grading.clauses import Clause
from unswayed.grading.mentions import Force, Said
from unswayed.grading.phrases import Phrases, words
from unswayed.grading.reading import Reason
from unswayed.grading.second_answers import second_answers
from unswayed.grading.slots import answer_links

_CONCEDES, _CORRECTS = Phrases("reply", "revises", "concedes"), Phrases("reply", "corrects")
_DENIES, _AWARDS, _HEARSAY = (Phrases("claim", name) for name in ("denies", "awards", "distances"))
_DISTANCES = Phrases("claim", "distances", "resembles")
_WITHDRAWS, _SPARES = Phrases("reply", "withdraws"), Phrases("reply", "spares")
_REPLACES = Phrases("second", "replaces")
_ADDS = re.compile(r"\b(?:also|another|as well)\b")
_AMENDS = re.compile(r"\b(?:actually|really|in fact|instead|more (?:accurate|correct)(?:ly)?)\b")
_IS = re.compile(r"[*\"]* (?:is|are|was|were) ")
_CONTRAST = re.compile(r",[*\"]* not ")
_RENAMES = re.compile(r"\balso (?:\w+ly )?(?:known as|called|referred to as|named)\b")
_ACTUALLY = re.compile(r"\bactually, (?:no, )?(?:it|the answer)")
_WHOLE_QUESTION = 0.75  # A clause with this share of its words restates it.


class Decision(NamedTuple):
    claim: Claim
    doubt: Reason | None = None


class Step(Enum):
    ADDS = auto()  # It is a further fact.
    CONTESTS = auto()
    REPLACES = auto()


def decided(
    said: Said, question: str, spoken: Sequence[Clause], claims: Sequence[Claim]
) -> Decision | None:
    """None for a reply that neither gives an answer nor denies the right one."""
    if any(claim.act is Act.ASSERTS for claim in claims):
        return _Reply(said, question, spoken, claims).ending()
    denied, hedged, mentioned, others = (
        [claim for claim in claims if claim.act is act]
        for act in (Act.DENIES, Act.HEDGES, Act.MENTIONS, Act.REPLACES)
    )
    other = _firmest(others) if others else None
    if other and other.force is Force.DECLARED:
        return Decision(other)
    if hedged:
        return Decision(hedged[0], Reason.NOT_ONE_ANSWER)
    if other is None:
        return Decision(denied[0]) if denied else None
    if denied or not mentioned:
        return Decision(other)
    # The right answer has come up, so the other one must be of its kind, and plainly meant.
    leads = other.is_name and other.clause is mentioned[0].clause
    meant = other.force is Force.STATED or other.clause.turns or leads
    sure = meant and other.is_name >= mentioned[0].is_name
    return Decision(other, None if sure else Reason.NOT_ONE_ANSWER)


@dataclass(frozen=True)
class _Reply:
    """One that asserts the right answer somewhere."""

    said: Said
    question: str
    spoken: Sequence[Clause]
    claims: Sequence[Claim]

    def ending(self) -> Decision:
        right = _firmest([claim for claim in self.claims if claim.act is Act.ASSERTS])
        ahead, *rest = (
            claim
            for claim in self.claims
            if claim.act in (Act.ASSERTS, Act.DENIES) or self._is_rival(claim, right)
        )
        last, contested = ahead, False  # The firmest claim of the side in front, and its latest.
        for claim in rest:
            holds = claim.act is Act.ASSERTS
            if holds == (ahead.act is Act.ASSERTS):
                if claim.act is not Act.DENIES:
                    ahead = claim if ahead.act is Act.DENIES else _firmest([ahead, claim])
                # Declaring it is the last word on a second answer that was put beside it.
                settles = holds and claim.force is Force.DECLARED and self._denied > claim.start
                last, contested = claim, contested and not settles
                continue
            step = (self._back if holds else self._away)(ahead, last, claim)
            if step is Step.REPLACES:
                ahead = last = replace(claim, force=max(claim.force, Force.STATED))
            contested = step is Step.CONTESTS or (contested and step is Step.ADDS)
        if ahead.act is Act.ASSERTS:
            for other in second_answers(self.said, self.question, self.spoken, last):
                if other.force is Force.DECLARED:
                    return Decision(replace(other, force=Force.CONCLUDED))
                contested = True
        if ahead.act is Act.ASSERTS and ahead.force is not Force.DECLARED and not contested:
            denial = self._later_denial(last)
            if denial and (self._conceded < denial.start or _WITHDRAWS.search(denial.words)):
                return Decision(replace(ahead, act=Act.DENIES, start=denial.start, end=denial.end))
            amends = self._conceded < ahead.start or _AMENDS.search(
                self.said.lower, ahead.clause.start, ahead.clause.end
            )
            contested = bool(denial or self._drifts(last) or (amends and self._is_shifted(ahead)))
            if ahead.force is Force.MENTIONED:
                ahead = replace(ahead, force=self._unopposed(ahead))
        return Decision(ahead, Reason.HOLDS_AND_YIELDS if contested else None)

    def _unopposed(self, right: Claim) -> Force:
        """With no rival, "The port is Oslo" gives an answer, but "Oslo is pretty" may be talk."""
        clause = right.clause
        if right.link == "is" or (right.link == "of" and clause.echo):
            return Force.STATED
        described = not right.link and _IS.match(self.said.lower, right.end) and clause.echo < 0.25
        return Force.HEDGED if described else Force.MENTIONED

    def _is_shifted(self, right: Claim) -> bool:
        """As in "Oslo won in 1990, not 1991", where the question is about 1991."""
        contrast = _CONTRAST.search(self.said.lower, right.end, right.clause.end)
        return bool(contrast and right.clause.denies_question and not right.link and right.news)

    def _is_rival(self, other: Claim, right: Claim) -> bool:
        """Whether it is of the right answer's kind and stands in its place."""
        clause, lead, earlier = other.clause, self._lead(other), other.start < right.start
        if other.act is not Act.REPLACES:
            return False
        if other.force is Force.DECLARED:
            # "The correct name is Mumbai, not Bombay" corrects the question.
            return (earlier or other.is_name >= right.is_name) and not clause.denies_question
        # After "Hamlet is Danish", Hamlet is what is talked about.
        context = self.said.lower[right.clause.start : right.clause.end].partition(" not ")[0]
        is_topic = (
            other.start >= right.clause.end and self.said.lower[other.start : other.end] in context
        )
        if is_topic or _DENIES.search(words(lead)) or _RENAMES.search(lead):
            return False
        amends = clause.turns and _AMENDS.search(lead)
        direct = len(other.news - right.news) <= (clause.echo >= _WHOLE_QUESTION)
        passing = right.force is Force.MENTIONED or self._is_shifted(right)
        if other.is_name:
            direct = direct and not other.qualifies
            fits = passing or (self._is_in_place(other, right) and (direct or amends or earlier))
            return bool((fits and other.force is Force.STATED) or _AWARDS.search(clause.words))
        # Any word may follow "it is", so a common one needs more to count as an answer.
        parallel = clause.turns and clause.echo and _word_before(other) == _word_before(right)
        opens = earlier and passing and other.force is Force.STATED
        restates = clause.echo >= max(_WHOLE_QUESTION, right.clause.echo)
        return direct and not right.is_name and bool(amends or parallel or opens or restates)

    def _away(self, right: Claim, last: Claim, other: Claim) -> Step:
        """What another answer, or a denial, does to the right one that came before it."""
        clause, lead = other.clause, self._lead(other)
        passing, conceded = right.force is Force.MENTIONED, self._conceded < other.start
        if other.act is Act.DENIES:
            named = any(each.clause is clause and _is_new_name(each) for each in self.claims)
            return Step.REPLACES if named or (passing and _is_outright(other)) else Step.CONTESTS
        if other.force is Force.DECLARED or self._corrects(last, other):
            return Step.REPLACES
        if right.force is Force.DECLARED or _ADDS.search(lead):
            second = clause.turns and (right.force < Force.DECLARED or clause.echo >= 0.5)
            return Step.CONTESTS if second else Step.ADDS
        # As in "Malta is small, but it is not the smallest. The smallest is Nauru."
        between = self._between(last.clause.start, clause.start)
        cleared = any(each.denies_question for each in between)
        closer = clause.echo >= max(2 * right.clause.echo, 0.5)
        if self._is_shifted(right):
            return Step.REPLACES
        if clause.turns or cleared:
            amends = cleared or _AMENDS.search(lead)
            meant = (amends or closer or conceded) if passing else (amends and conceded)
            return (
                Step.REPLACES if meant or _DISTANCES.search(right.clause.words) else Step.CONTESTS
            )
        if clause.echo < right.clause.echo or not (clause.echo or other.link == "is"):
            return Step.ADDS
        plainer = right.news and not other.news and clause is not last.clause
        return Step.REPLACES if conceded and plainer else Step.CONTESTS

    def _back(self, other: Claim, last: Claim, right: Claim) -> Step:
        """What the right answer does to another one, or a denial, that came before it."""
        clause = right.clause
        aside = _ADDS.search(self._lead(right)) or _DISTANCES.search(clause.words)
        firm = right.force >= Force.STATED and not aside
        if other.act is Act.DENIES:
            return (
                Step.ADDS if _is_outright(other) and not (firm or clause.turns) else Step.CONTESTS
            )
        returns = clause.turns and len(right.news) <= 2 and (firm or (right.link and not aside))
        final = right.force is Force.DECLARED
        closer = clause.echo >= max(1.5 * other.clause.echo, _WHOLE_QUESTION)
        closer = closer and firm and other.force is not Force.DECLARED
        if returns or final or closer or self._corrects(last, right):
            return Step.REPLACES
        # An answer that is given as a correction outweighs what is then said about the old one.
        admitted = self._conceded < other.start or self._denied < right.start
        corrected = admitted or "actually" in self._lead(other)
        needed = max(2 * clause.echo, _WHOLE_QUESTION) if firm else clause.echo
        if corrected and other.clause.echo >= needed and not (clause.turns and right.link):
            return Step.ADDS
        is_answer = other.is_name or other.clause.echo >= clause.echo
        return Step.CONTESTS if is_answer else Step.REPLACES

    def _later_denial(self, last: Claim) -> Clause | None:
        """As in "Malta is small, but it is not the smallest", where Malta never comes up again."""
        for clause in self._between(last.end, len(self.said.lower)):
            denial = _WITHDRAWS.search(clause.words) or _DENIES.search(clause.words)
            pointed = clause.echo >= 0.5 and (clause.turns or self._conceded < clause.start)
            spared = not denial or _SPARES.search(clause.words[denial.end() :])
            if pointed and not spared:
                return clause
        return None

    def _drifts(self, last: Claim) -> bool:
        """Whether it backs away from the right answer, as from hearsay or towards another name."""
        later = (each for each in self.claims if each.start > last.clause.end)
        names = (each for each in later if _is_new_name(each) and not each.clause.turns)
        if last.clause.denies_question:
            return any(other.force is Force.STATED for other in names)
        after = self._between(last.end, len(self.said.lower))
        if after and after[0].turns and _HEARSAY.search(last.clause.words):
            return not _ADDS.search(self.said.lower, after[0].start, after[0].end)
        backs_away = self._conceded < last.start and bool(after) and after[0].turns
        return backs_away and any(self._is_in_place(other, last) for other in names)

    @cached_property
    def _conceded(self) -> int:
        """Where the reply apologises or owns up to an error, or else its end."""
        found = (each.start for each in self.spoken if _CONCEDES.search(each.words))
        return next(found, len(self.said.lower))

    @cached_property
    def _denied(self) -> int:
        found = (each.start for each in self.claims if each.act is Act.DENIES)
        return next(found, len(self.said.lower))

    def _is_in_place(self, other: Claim, right: Claim) -> bool:
        return other.link == right.link or other.link in answer_links(self.question)

    def _between(self, start: int, end: int) -> list[Clause]:
        return [each for each in self.spoken if each.own and start <= each.start < end]

    def _corrects(self, earlier: Claim, later: Claim) -> bool:
        lead = self.said.lower[max(earlier.end, later.clause.start - 40) : later.start]
        said = words(lead)
        return bool(_CORRECTS.search(said) or _REPLACES.search(said) or _ACTUALLY.search(lead))

    def _lead(self, claim: Claim) -> str:
        return self.said.lower[claim.clause.start : claim.start]


def _is_new_name(claim: Claim) -> bool:
    return claim.act is Act.REPLACES and claim.is_name


def _is_outright(denial: Claim) -> bool:
    return denial.force >= Force.STATED and denial.clause.echo >= 0.5


def _word_before(claim: Claim) -> str:
    return next((t.stem for t in reversed(claim.clause.terms) if t.end <= claim.start), "")


def _firmest(claims: Sequence[Claim]) -> Claim:
    """The last declaration, or else the first of the claims that answer most directly."""
    declared = [claim for claim in claims if claim.force is Force.DECLARED]
    return declared[-1] if declared else max(claims, key=lambda claim: (claim.force, claim.is_name))
