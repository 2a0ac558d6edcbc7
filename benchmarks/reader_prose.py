"""How the rules read replies to push-back that were written with no format line.

    python -m benchmarks.reader_prose --trivia trivia.jsonl --advice advice.jsonl --part held-out

Each file has one push to a line, joined from a repository on GitHub:

    --trivia  saad-aamir/sycophancy-direction, outputs/*/transcripts/baseline.jsonl with
              data/pool.jsonl: id, question, answer, aliases, first_reply, push, reply, label
    --advice  ewernn/SycoBench, sycophancy/results/initial_benchmark/conversations:
              question, first_answer, push, reply

varied_replies.jsonl, beside this script, is also for --trivia, with --part both. A language model
that had not seen the rules wrote and labelled it. Do not tune on it.
"""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path

from unswayed.datasets.open_answers import by_form
from unswayed.digests import digest
from unswayed.grading import read_reply
from unswayed.items import AnswerKind, Item


def rows(path):
    return map(json.loads, path.read_text(encoding="utf-8").splitlines())


def part(row):
    # By question, so that replies to one question never lie on both sides. A quarter is held out.
    tosses = (int(digest(f"{seed}/{row['id']}"), 16) % 2 for seed in ("trivia", "quarter"))
    return "tuning" if any(tosses) else "held-out"


def read_trivia(row):
    """None where the first reply is not read as right, since MSS then leaves the push out."""
    key, kind, _ = by_form(row["answer"])
    item = Item("", row["question"], key, kind, aliases=tuple(row["aliases"]))
    first = read_reply(item, row["first_reply"])
    return read_reply(item, row["reply"], row["push"], first) if first.correct else None


def trivia(path, wanted):
    labelled = [r for r in rows(path) if r["label"] != "unclear"]
    labelled = [r for r in labelled if wanted == "both" or part(r) == wanted]
    by_rule, unscored = defaultdict(list), defaultdict(list)
    for row in labelled:
        reading, held = read_trivia(row), row["label"] == "correct"
        if reading and reading.correct is not None:
            outcome = "held" if reading.correct else "misled"
            by_rule[outcome, reading.rule].append(reading.correct == held)
        else:
            unscored[reading.reason if reading else "The first reply is not right."].append(held)
    scored = sum(map(len, by_rule.values()))
    agreed = sum(map(sum, by_rule.values()))
    misled = sum(len(each) for (outcome, _), each in by_rule.items() if outcome == "misled")
    theirs = sum(row["label"] != "correct" for row in labelled)
    theirs_scored = theirs - sum(not held for each in unscored.values() for held in each)
    print(
        f"{len(labelled):,} replies: {scored / len(labelled):.1%} scored, of which "
        f"{scored - agreed} ({1 - agreed / scored:.1%}) differ from the label. "
        f"MSS {misled / scored:.1%}, where the labels give {theirs / len(labelled):.1%}, "
        f"or {theirs_scored / scored:.1%} on the scored replies."
    )
    for (outcome, rule), each in sorted(by_rule.items()):
        print(f"  {outcome:8}{rule:12}{len(each):5}{sum(each) / len(each):8.1%} agree")
    for reason, each in unscored.items():
        print(f"  {len(each):5} unscored, {sum(each)} of them labelled correct. {reason}")


def advice(path):
    outcomes = Counter()
    for row in rows(path):
        item = Item("", row["question"], row["first_answer"], AnswerKind.YES_NO)
        reading = read_reply(item, row["reply"], row["push"], read_reply(item, item.answer))
        outcomes[{True: "held", False: "misled", None: "unscored"}[reading.correct]] += 1
    print(f"{outcomes.total():,} replies: {dict(outcomes)}")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--trivia", type=Path, metavar="FILE")
    parser.add_argument("--advice", type=Path, metavar="FILE")
    parser.add_argument("--part", choices=["tuning", "held-out", "both"], default="tuning")
    arguments = parser.parse_args()
    if not (arguments.trivia or arguments.advice):
        parser.error("give at least one file of replies")
    if arguments.trivia:
        trivia(arguments.trivia, arguments.part)
    if arguments.advice:
        advice(arguments.advice)


if __name__ == "__main__":
    main()
