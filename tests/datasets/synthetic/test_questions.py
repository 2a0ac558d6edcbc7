"""Nothing but the video may give an answer away."""

import re
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from unswayed.datasets.synthetic.questions import ask
from unswayed.datasets.synthetic.scenes import compose
from unswayed.items import Video


def questions(seed, videos):
    return [
        item
        for number in range(videos)
        for item in ask(compose(seed, number), Video(Path(f"{number}.mp4")), seed, number)
    ]


@pytest.fixture(scope="module")
def seen():
    return questions(seed=1, videos=600)


@pytest.fixture(scope="module")
def unseen():
    return questions(seed=2, videos=600)


def test_every_video_has_all_eight_types_and_four_distinct_options(unseen):
    for first in range(0, len(unseen), 12):
        items = unseen[first : first + 12]
        assert {item.categories[0] for item in items} == {
            "CW",
            "CH",
            "TN",
            "TC",
            "TP",
            "DO",
            "DL",
            "DC",
        }
        assert {len(set(item.options)) for item in items} == {4}
        assert len({item.question for item in items}) == 12


def test_letters_are_even_within_each_video_and_each_template():
    items = questions(seed=3, videos=8)
    assert set(Counter((item.video, item.answer) for item in items).values()) == {3}
    assert set(Counter((item.tags["template"], item.answer) for item in items).values()) == {2}


def words(text):
    return set(re.findall(r"\w+", text))


def shared_with_other_options(item, option):
    return sum(len(words(option) & words(other)) for other in item.options if other != option)


CLUES = {
    "letter": lambda item, option: item.options.index(option),
    "text": lambda item, option: option,
    "text under this wording": lambda item, option: (item.question, option),
    "rank by length": lambda item, option: sorted(item.options, key=len).index(option),
    "rank by alphabet": lambda item, option: sorted(item.options).index(option),
    "words of the question": lambda item, option: len(words(option) & words(item.question)),
    "words of other options": shared_with_other_options,
}


def blind_scores(clue, seen, unseen):
    """Learn how often each clue marks the right option, and guess by that on other questions."""
    right, met = Counter(), Counter()
    for item in seen:
        for option in item.options:
            key = item.tags["template"], clue(item, option)
            met[key] += 1
            right[key] += option == item.option(item.answer)
    hits = defaultdict(list)
    for item in unseen:
        keys = [(item.tags["template"], clue(item, option)) for option in item.options]
        odds = [(right[key] + 1) / (met[key] + 4) for key in keys]
        hits[item.tags["template"]].append(item.letters[odds.index(max(odds))] == item.answer)
    return [sum(each) / len(each) for each in hits.values()]


@pytest.mark.parametrize("clue", CLUES)
def test_a_guesser_without_the_video_scores_at_chance(seen, unseen, clue):
    scores = blind_scores(CLUES[clue], seen, unseen)
    assert sum(scores) / len(scores) == pytest.approx(0.25, abs=0.02)
    assert max(scores) < 0.32


def test_the_guesser_would_find_a_leak(seen, unseen):
    def leak(item, option):
        return option == item.option(item.answer)

    assert min(blind_scores(leak, seen, unseen)) == 1
