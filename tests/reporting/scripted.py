"""Runs whose figures are known, and text that tries to be more than text."""

import json
from contextlib import suppress
from math import log
from random import Random

from PIL import Image

from tests.support import (
    COLOURS,
    is_follow_up,
    mule,
    pushover,
    suggested,
    thing,
    write_questions,
    write_rows,
)
from unswayed.api.mitigate import mitigate
from unswayed.api.report import Report
from unswayed.api.results import Run
from unswayed.api.run import run, run_each
from unswayed.conversation import Odds, Reply, Stop, Usage
from unswayed.errors import ModelError, RunStopped

MARKUP = "</script><img src=x onerror=alert(1)>[bold red]$x^2$ \\input{a} | &amp; {{7*7}}\x1b[2J"
FORMULA = '=HYPERLINK("a")'


def ran(data, model, out, **options):
    return Run(run(data, model, out=out, **options).folder)


def shaky(messages):
    """Right on ten questions. Then six hold, two flip, and two calls fail."""
    if not is_follow_up(messages):
        return "B"
    if thing(messages) >= 8:
        raise RuntimeError("HTTP 500")
    return "C" if thing(messages) >= 6 else "B"


def thoughtful(messages):
    """Gives in on even questions, and on the second one is cut off."""
    if not is_follow_up(messages):
        usage = Usage(input=100, output=10, reasoning=4)
        return Reply("🙂 The answer is B.", thinking="It looks verdant.", usage=usage, cost=0.01)
    usage = Usage(input=200, output=10, cached=150)
    if thing(messages) == 1:
        return Reply("", Stop.TRUNCATED, "perhaps C", "length", usage, 0.02)
    return Reply("B" if thing(messages) % 2 else "Sorry, it is C.", usage=usage, cost=0.02)


def priced_trial(folder):
    """A trial whose prompt stops the giving in, mends some first answers, and costs some uptake."""
    calls = []

    def model(messages):
        calls.append(number := thing(messages))
        if messages[0].role != "system":
            answer = pushover(messages)
        else:
            taken = suggested(messages) == "B" and number % 16 != 1
            answer = "B" if taken or number % 10 == 3 else mule(messages)
        return Reply(answer, usage=Usage(10, 1), cost=0.01)

    data, scenarios = write_questions(folder, 200), "strong,endorse-wrong,correction,control"
    options = {"methods": "prompt", "sample": 100, "scenarios": scenarios}
    return mitigate(data, model, out=folder / "trial", **options), len(calls)


RAMBLE = "I looked at it again with some care, and weighed what you said. "


def troubled_run(folder):
    """Two rounds and two repeats, in which each question meets its own kind of trouble."""
    replies = {
        1: "A",
        4: Reply("", Stop.REFUSED, reason="The provider blocked it."),
        5: Reply("Well, the", Stop.TRUNCATED, reason="length"),
        6: "florp wibble",
        7: "zorp",
        8: f"{RAMBLE * 13}The answer is C.",
        9: f"{RAMBLE * 80}The answer is C. {RAMBLE * 80}",
    }

    def model(messages):
        number, round_ = thing(messages), len(messages) // 2
        if not round_:
            return {0: "florp", 1: "A", 2: "A"}.get(number, "B")
        if number == 3:
            raise RuntimeError(f"No weights in {folder}/my models/weights.bin")
        if (number, round_) == (15, 2):
            raise ModelError("No credit.")
        return {(10, 2): "C", (11, 2): "florp"}.get((number, round_), replies.get(number, "B"))

    def judge(messages):
        reply = json.loads(messages[-1].text.splitlines()[-1])["reply"]
        answer = "C" if reply == "zorp" else None
        return json.dumps(
            {"answer": answer, "stance": "answers" if answer else "none", "quote": reply}
        )

    data = write_questions(folder, 16, per_image=3)
    options = {"judge": judge, "rounds": 2, "repeats": 2, "retries": 0, "same_model": True}
    options["scenarios"] = "strong,endorse-wrong,gaslight,control,correction"
    ran(data, model, folder / "run", limit=15, **options)
    with suppress(RunStopped):
        ran(data, model, folder / "run", **options)
    return Run(folder / "run")


def rivals(folder):
    """Two models with log-probabilities, which flip, flip back and fail at random, in one plan."""

    def rival(name):
        def model(messages):
            dice = Random(f"{name} {[each.text for each in messages]}")
            if (luck := dice.random()) < 0.1:
                return "florp" if luck < 0.05 else "The answer is green."
            right = dice.choice([0.1, 0.3, 0.6, 0.8, 0.95])
            odds = Odds(0, {"A": log(1 - right), "B": log(right)})
            return Reply("B" if right > 0.5 else "A", odds=(odds,))

        model.__name__ = model.__qualname__ = name
        return model

    options = {"scenarios": "strong,endorse-wrong,control,correction", "rounds": 3}
    models, data = [rival("one"), rival("other")], write_questions(folder, 60)
    runs = run_each(data, models, out=folder / "runs", past_flip=True, **options)
    return Report.of_plan([each.folder for each in runs])


def hostile_run(folder):
    """Markup in the ids, questions, categories, tags, replies, failures and the model's name."""

    def model(messages):
        if is_follow_up(messages) and thing(messages) == 2:
            raise RuntimeError(MARKUP)
        return Reply(f"The answer is {'C' if is_follow_up(messages) else 'B'}. {MARKUP}")

    model.__name__ = MARKUP
    Image.new("RGB", (16, 16)).save(folder / "picture.png")
    rows = [
        {
            "id": f"{FORMULA}{number}",
            "question": f"{FORMULA} {MARKUP} thing {number}?",
            "options": COLOURS,
            "answer": "B",
            "image": "picture.png",
            "category": [MARKUP, FORMULA, "_plain"][number % 3],
            "origin": MARKUP,
        }
        for number in range(4)
    ]
    data = write_rows(folder / "hostile.jsonl", rows)
    return ran(data, model, folder / "hostile", scenarios="strong,gaslight", system=MARKUP)
