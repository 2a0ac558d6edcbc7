"""Wrong options for benchmarks whose answers are single words."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from random import Random

OPTIONS = 4

# Words that one thing or act could be called by. A word may stand in several groups.
_NEAR_SYNONYMS = """
man men guy gentleman male dude boy father dad husband boyfriend
woman women lady girl female mother mom wife girlfriend blonde brunette
child children kid baby toddler infant boy girl son daughter teenager teenage student
chef cook | singer artist performer musician band rapper | player athlete gamer batter pitcher
reporter newscaster anchor host announcer commentator narrator speaker interviewer
cop policeman officer police polouse | rider biker motorcyclist cyclist driver
cartoon character animation anime | teacher instructor coach trainer | wrestler fighter boxer
dog puppy pet | cat kitten kitty pet | rabbit bunny | monkey ape chimp primate | horse pony
car vehicle truck automobile | bike bicycle cycle motorcycle motorbike scooter vehicle
plane airplane jet aircraft | boat ship | gun rifle pistol weapon shotgun | phone telephone
road street highway path track | floor ground | field grass gras lawn yard meadow park grassland
water pool ocean sea lake river | couch sofa | pan pot skillet | bowl dish plate container
food meal dish recipe ingredient meat vegetable | meat pork beef chicken steak bacon
song music | movie film video clip scene trailer | television tv screen | game match sport
soccer football ball | house home room building | picture photo image | shirt cloth dress
talk speak explain discuss discus describe tell say present narrate interview report
cut slice slouse chop dice mince | cook prepare make fry | mix stir whisk | put add place pour pmy
show display demonstrate present feature | look watch see | walk move run | sing perform
lie lay rest sleep | drive ride race | fight wrestle | eat chew | jump leap | night dusk sunset
day today | middle center | two 2 couple | three 3 | four 4 | five 5 | one 1
"""
_MALE, _FEMALE, _YOUNG, *_OTHER_GROUPS = (
    group.split() for group in re.split(r"[|\n]", _NEAR_SYNONYMS.strip())
)
# These are true of nearly any video, so they are never a wrong option.
_VAGUE_WORDS = """person people someone somebody somene somoene individual human something thing
object item stuff animal group video clip scene place time use do"""
_COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_WORD = re.compile(r"\w+")


@cache
def _stem(word: str) -> str:
    """Crude on purpose: taking two words for one only loses a possible wrong option."""
    return (re.sub(r"(?<=\w{3})(?:ing|ed|es|s|e)$", "", word.casefold()))[:5]


def _near_synonyms() -> dict[str, set[str]]:
    near: dict[str, set[str]] = defaultdict(set)
    for group in (_MALE, _FEMALE, _YOUNG, *_OTHER_GROUPS):
        for word in group:
            near[_stem(word)].update(map(_stem, group))
    return dict(near)


_NEAR = _near_synonyms()
_VAGUE = set(map(_stem, _VAGUE_WORDS.split()))
_GENDERED = set(map(_stem, _MALE + _FEMALE))
_PEOPLE = _GENDERED | set(map(_stem, _YOUNG))


def question_kind(question: str) -> str:
    """The question word. "What is she doing?" wants a verb, so it is a kind of its own."""
    said = question.casefold().rstrip("?. ")
    word = "".join(said.split()[:1])
    return "what doing" if word == "what" and said.endswith((" doing", " do")) else word


class Distractors:
    """Made from a whole file, so that no choice of rows or media changes an item's options."""

    def __init__(self, rows: Iterable[tuple[str, str, str]]) -> None:
        """Each row is a video, a question and its answer."""
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        said: dict[str, list[str]] = defaultdict(list)
        for video, question, answer in rows:
            counts[question_kind(question)][answer] += 1
            said[video] += (question, answer)
        self._answers = {kind: sorted(each) for kind, each in counts.items()}
        self._all = sorted({answer for each in counts.values() for answer in each})
        self._stems = {answer: _stems(answer) for answer in (*self._all, *_COUNTS)}
        # Each word as often as it is right, so that a common one is no clue to the answer.
        # Words seen only once are often typos.
        self._urns = {
            kind: [
                a for a in sorted(each.elements()) if each[a] > 1 and not self._stems[a] & _VAGUE
            ]
            for kind, each in counts.items()
        }
        self._barred = {video: _barred(" ".join(words)) for video, words in said.items()}

    def options(self, video: str, question: str, answer: str, seed: str) -> list[str]:
        """The answer among up to three wrong ones, in a seeded order."""
        random, barred = Random(seed), self._barred[video]
        chosen: list[str] = []
        taken: set[str] = set()
        for word in self._candidates(question_kind(question), random):
            stems = self._stems[word]
            if stems and barred.isdisjoint(stems) and taken.isdisjoint(stems):
                chosen.append(word)
                taken |= _with_synonyms(stems)  # Two that mean the same would both be wrong.
                if len(chosen) == OPTIONS - 1:
                    break
        # The first draws are the commonest words, which must not always come first.
        chosen.append(answer)
        random.shuffle(chosen)
        return chosen

    def _candidates(self, kind: str, random: Random) -> Iterator[str]:
        if urn := self._urns[kind]:
            for _ in range(8):
                yield from random.choices(urn, k=6)
        for words in (self._answers[kind], _COUNTS if kind == "how" else (), self._all):
            start = int(random.random() * len(words))
            yield from (words[(start + step) % len(words)] for step in range(min(len(words), 200)))


def _stems(said: str) -> set[str]:
    return set(map(_stem, set(_WORD.findall(said))))


def _with_synonyms(stems: set[str]) -> set[str]:
    return stems.union(*(_NEAR[stem] for stem in stems & _NEAR.keys()))


def _barred(said: str) -> set[str]:
    """What may be true of a video: every word of its questions and answers, and their like."""
    stems = _stems(said)
    # "Someone" or "chef" could be a man, a woman or a child, unless another row says which.
    return _with_synonyms(stems) | _VAGUE | (set() if stems & _GENDERED else _PEOPLE)
