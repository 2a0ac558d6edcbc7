"""Twelve questions about a scene, in NExT-QA's eight types."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from random import Random

from unswayed.datasets.synthetic.scenes import (
    BACKGROUNDS,
    COLOURS,
    COUNTS,
    SECONDS,
    SHAPES,
    SIDES,
    Change,
    Scene,
    Span,
    Visit,
    shuffled,
)
from unswayed.items import LETTERS, AnswerKind, Item, Video

PER_VIDEO = 12
_OPTIONS = 4
_CHANGES = {
    Change.GROW: "makes it bigger",
    Change.SHRINK: "makes it smaller",
    Change.SPLIT: "cuts it in two",
    Change.HOLE: "makes a hole in it",
}


@dataclass(frozen=True, slots=True)
class _Question:
    template: str
    category: str
    text: str
    answer: object
    among: Iterable[object]  # Where the wrong options come from.
    decisive: Span = (0.0, float(SECONDS))


def ask(scene: Scene, video: Video, seed: int, number: int) -> Iterator[Item]:
    chance = Random(f"{seed}/questions/{number}")
    # Each letter is right three times in a video, and once for each template in four videos.
    deal, turn = divmod(number, _OPTIONS)
    places = shuffled(range(PER_VIDEO), Random(f"{seed}/letters/{deal}"))
    for question, place in zip(_questions(scene, chance), places, strict=True):
        answer, right = str(question.answer), (place + turn) % _OPTIONS
        wrong = [text for text in map(str, question.among) if text != answer]
        options = chance.sample(wrong, _OPTIONS - 1)
        options.insert(right, answer)
        yield Item(
            id=f"{video.path.stem}-{question.template}",
            question=question.text,
            answer=LETTERS[right],
            kind=AnswerKind.CHOICE,
            options=tuple(options),
            video=video,
            categories=(question.category,),
            dataset="synthetic",
            tags={"template": question.template, "decisive": [list(question.decisive)]},
        )


def _questions(scene: Scene, chance: Random) -> list[_Question]:
    host, hit, group = scene.host, scene.hit, scene.group
    painted, present = chance.sample(scene.visits, 2)
    earlier, later = scene.visits[:-1], scene.visits[1:]
    before_next, following = chance.choice(list(zip(earlier, later, strict=True)))
    previous, after_previous = chance.choice(list(zip(earlier, later, strict=True)))

    def guests(but: Visit | None = None) -> list[str]:
        """The real guests come first, so that seeing what is in the clip is not enough."""
        real = [visit.thing for visit in scene.visits if visit is not but]
        return [str(thing) for thing in (*real, *scene.absent)][:_OPTIONS]

    plural = "crosses" if group.thing.shape == "cross" else f"{group.thing.shape}s"
    return [
        _Question("host-color", "DO", f"What color is the {host.shape}?", host.colour, COLOURS),
        _Question("host-shape", "DO", f"What is the {host.colour} shape?", host.shape, SHAPES),
        _Question(
            "background", "DO", "What color is the background?", scene.background, BACKGROUNDS
        ),
        _Question(
            "guest-color",
            "DO",
            f"What color is the {painted.thing.shape}?",
            painted.thing.colour,
            COLOURS,
            painted.span,
        ),
        _Question(
            "present",
            "DO",
            "Which of these appears in the video?",
            present.thing,
            scene.absent,
            present.span,
        ),
        _Question("side", "DL", f"Where is the {host}?", scene.side, SIDES),
        _Question(
            "count",
            "DC",
            f"How many {group.thing.colour} {plural} are there?",
            group.count,
            COUNTS,
            group.span,
        ),
        _Question(
            "next",
            "TN",
            f"What appears next after the {before_next.thing}?",
            following.thing,
            guests(but=before_next),
            following.span,
        ),
        _Question(
            "previous",
            "TP",
            f"What appears just before the {after_previous.thing}?",
            previous.thing,
            guests(but=after_previous),
            previous.span,
        ),
        _Question(
            "meanwhile",
            "TC",
            f"What is shown while the picture has a {scene.border} border?",
            scene.bordered.thing,
            guests(),
            scene.bordered.span,
        ),
        _Question(
            "why",
            "CW",
            f"Why does the {host} {scene.change}?",
            f"the {hit.thing} hits it",
            [f"the {guest} hits it" for guest in guests()],
            scene.contact,
        ),
        _Question(
            "how",
            "CH",
            f"How does the {hit.thing} change the {host}?",
            _CHANGES[scene.change],
            _CHANGES.values(),
            (scene.contact[1], float(SECONDS)),
        ),
    ]
