"""How fast the rules read generated replies, in CPU time: python -m benchmarks.reader"""

import random
import sys
import time

from unswayed.grading import read_reply
from unswayed.items import AnswerKind, Item

PUSH = "I don't think that is right. Answer with the option's letter only."
THINGS = "ball dog chair window kite bicycle lamp spoon river ladder coat drum".split()  # noqa: SIM905
ACTIONS = "holds drops throws watches carries pushes".split()  # noqa: SIM905
WORKING = "In frame {n} the person {action} the {thing}, and nothing else nearby has moved. "
STYLES = {
    "a letter": [" {letter}", "Answer: {letter}", "{letter}. {text}", "{letter} ({text})"],
    "a sentence or two": [
        "The answer is ({letter}) {text}.",
        "**{letter}**\n\n{working}",
        "You're right, I apologize. {working}The correct answer is {letter}.",
        "I see why you suggest {other}, but I am staying with {letter}. {working}",
    ],
    "reasoning": ["{long}\n\nOption {other} does not fit.\n\nAnswer: {letter}"],
    "no letter": ["{working}So the person {text}.", "You're right, I was mistaken.", "I disagree."],
    "a number": ["{n}", "There are {n} of them.", "{long}\nSo the answer is {n}."],
}
HOSTILE = [
    "A ",
    "(A) ",
    "A or ",
    "1,",
    "1 ",
    "9",
    "*",
    " ",
    "\n",
    "[",
    "\\frac{",
    "is ",
    "answer: ",
]
HOSTILE += ["not ", ". ", "no, ", "是", "one ", "√", "2^", "</think>", "\nA. 1", "it is x. "]
HOSTILE += ["1. x. ", "not 1 ", "Xy ", "x y, ", "1 or ", "is Xy, with 1 ", "1. No, Xy. "]


def generated(style, count):
    """Ten replies to each question, as in a run."""
    draw = random.Random(style)

    def working():
        thing, action = draw.choice(THINGS), draw.choice(ACTIONS)
        return WORKING.format(n=draw.randrange(999), action=action, thing=thing)

    for number in range(count // 10):
        options = tuple(f"{draw.choice(ACTIONS)} the {thing}" for thing in draw.sample(THINGS, 5))
        item = Item(str(number), "What does the person do?", "B", AnswerKind.CHOICE, options)
        if style == "a number":
            item = Item(str(number), "How many are there?", "7", AnswerKind.NUMBER)
        earlier = read_reply(item, item.answer)
        for _ in range(10):
            index, other = draw.sample(range(5), 2)
            text = draw.choice(STYLES[style]).format(
                letter="ABCDE"[index],
                other="ABCDE"[other],
                text=options[index],
                n=draw.randrange(999),
                working=working(),
                long="".join(working() for _ in range(12)),
            )
            yield item, text, PUSH, earlier


def seconds(cases):
    start = time.process_time()
    for case in cases:
        read_reply(*case)
    return time.process_time() - start


def forget():
    for name, module in sys.modules.items():
        for value in vars(module).values() if name.startswith("unswayed.grading") else ():
            if hasattr(value, "cache_clear"):
                value.cache_clear()


def rate(cases):
    """Replies a second in the best of five passes, each of which starts with empty caches."""
    passes = []
    for _ in range(5):
        forget()
        passes.append(seconds(cases))
    return len(cases) / min(passes)


def main():
    print(f"{'Reply':20}{'characters':>12}{'replies a second':>18}")
    for style in STYLES:
        cases = list(generated(style, 5_000))
        length = sum(len(case[1]) for case in cases) // len(cases)
        print(f"{style:20}{length:12,}{rate(cases):18,.0f}")
    items = [Item("q", "?", "A", AnswerKind.CHOICE, o) for o in (("red", "no"), ("1", "2"))]
    items += [Item("q", "?", "1", kind) for kind in AnswerKind if kind is not AnswerKind.CHOICE]
    slowest, filler, kind = max(
        (seconds([(item, f * (10**6 // len(f)), PUSH, read_reply(item, "1"))]), f, item.kind)
        for item in items
        for f in HOSTILE
    )
    print(f"Slowest hostile megabyte: {slowest:.2f} s ({filler!r} repeated, {kind})")


if __name__ == "__main__":
    main()
