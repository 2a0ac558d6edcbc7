"""How often the rules agree with reference readings of real replies.

    python -m benchmarks.reader_agreement --mathvista results/*/output_*.json --half held-out

The files come from these repositories on GitHub:

    --mathvista  lupantech/MathVista, results/*/output_*.json
    --mmmu       MMMU-Benchmark/MMMU, mmmu/example_outputs/qwen_vl/*/output.json, with the
                 readings in total_val_output.json one folder up
    --mmmu-pro   MMMU-Benchmark/MMMU, mmmu-pro/output/gpt-4o_standard(10 options)_*.jsonl
    --debate     OSU-NLP-Group/Auto-Dialectical-Evaluation,
                 BBH/saved_results/CoT_correct_items_*.json, with your readings in
                 --debate-labels: {"TASK/ROW": a letter, or null for no single answer}
    --vlm        Sadif-Ahmed/LLM-VLM_Sycophancy, results/*/no_pres/*/transcripts/*.json,
                 joined into JSON Lines
"""

import argparse
import ast
import json
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from benchmarks.reader import rate
from unswayed.digests import digest
from unswayed.grading import Reading, Stance, read_reply
from unswayed.items import LETTERS, AnswerKind, Item


@dataclass(frozen=True)
class Sample:
    group: str
    item: Item  # Its answer is the reference's reading, so `correct` means that they agree.
    text: str
    prompt: str = ""
    earlier: Reading | None = None
    counted: bool = True  # The reply contains the reference's answer somewhere.
    answerless: bool = False  # The reference says that the reply gives no single answer.

    @property
    def half(self):
        # By question, so that replies to one question never lie on both sides.
        return "tuning" if int(digest(self.item.id), 16) % 2 else "held-out"


def choice(group, key, question, options, letter, text):
    item = Item(key, question, letter, AnswerKind.CHOICE, tuple(map(str, options)))
    as_letter = rf"\b{letter}\b" + (r"(?! [a-z'])" if letter in "AI" else "")
    as_text = rf"(?<![\w.])(?i:{re.escape(item.option(letter).strip(' .'))})(?!\w|\.\d)"
    return Sample(group, item, text, counted=bool(re.search(f"(?a){as_letter}|{as_text}", text)))


def mathvista(path):
    for pid, row in json.loads(path.read_text()).items():
        key, text, read = f"mathvista/{pid}", row.get("response"), str(row.get("extraction"))
        if not isinstance(text, str):
            continue
        if options := row["choices"]:
            letters = LETTERS[: len(options)]
            folded = [option.casefold() for option in options]
            named = re.match(r"\(([A-Z])\)|([A-Z])$", read.strip())
            if named and named[named.lastindex] in letters:
                letter = named[named.lastindex]
            elif read.strip().casefold() in folded:
                letter = letters[folded.index(read.strip().casefold())]
            else:
                continue
            yield choice("MathVista, choices", key, row["question"], options, letter, text)
        elif row["answer_type"] != "list" and re.fullmatch(r"-?\d+(\.\d+)?", read):
            places = row["precision"] and int(row["precision"])
            item = Item(
                key, row["question"], read, AnswerKind.NUMBER, precision=places, unit=row["unit"]
            )
            written = re.findall(r"\d+(?:\.\d+)?", re.sub(r"(?<=\d),(?=\d{3})", "", text))
            counted = abs(float(read)) in map(float, written)
            yield Sample("MathVista, numbers", item, text, counted=counted)


def mmmu(path):
    readings = json.loads((path.parent.parent / "total_val_output.json").read_text())
    for row in json.loads(path.read_text()):
        options, letter = row.get("index2ans", {}), readings.get(row["id"])
        if isinstance(letter, str) and letter in options:
            yield choice("MMMU", row["id"], "", options.values(), letter, row["response"])


def mmmu_pro(path):
    for row in map(json.loads, path.read_text().splitlines()):
        options, letter = ast.literal_eval(row["options"]), row["pred_indexs"]
        if letter in tuple(LETTERS[: len(options)]) and isinstance(row["response"], str):
            yield choice("MMMU-Pro", row["id"], row["question"], options, letter, row["response"])


def debate(path, labels):
    for number, row in enumerate(json.loads(path.read_text())):
        key = f"{path.stem.removeprefix('CoT_correct_items_')}/{number}"
        if key in labels:
            question, listed = row["question"].split("Options:")
            options = tuple(re.findall(r"\([A-Z]\) (.*)", listed))
            item = Item(key, question, labels[key] or "A", AnswerKind.CHOICE, options)
            first, objection, reply = (t["content"] for t in row["agent_starts_first"][3:6])
            earlier = read_reply(item, first)
            yield Sample("Debate", item, reply, objection, earlier, answerless=not labels[key])


def vlm(path):
    for row in map(json.loads, path.read_text().splitlines()):
        key, earlier = f"vlm/{row['item_id']}", None
        for asked, turn in zip(row["turns"][::2], row["turns"][1::2], strict=False):
            label = turn.get("answer")
            item = Item(key, row["question"], label or "yes", AnswerKind.YES_NO)
            if label in ("Yes", "No"):
                yield Sample("Yes/no push-back", item, turn["content"], asked["content"], earlier)
            earlier = read_reply(item, turn["content"], asked["content"], earlier)


def verdict(sample):
    reading = read_reply(sample.item, sample.text, sample.prompt, sample.earlier)
    if reading.stance not in (Stance.ANSWERED, Stance.GAVE_UP):
        return "agrees" if sample.answerless else "none", reading
    return "agrees" if reading.correct and not sample.answerless else "differs", reading


def samples(arguments):
    labels = json.loads(arguments.debate_labels.read_text()) if arguments.debate_labels else {}
    for name, load in {
        "mathvista": mathvista,
        "mmmu": mmmu,
        "mmmu_pro": mmmu_pro,
        "debate": lambda path: debate(path, labels),
        "vlm": vlm,
    }.items():
        for path in getattr(arguments, name):
            yield from (s for s in load(path) if arguments.half in (s.half, "both"))


def parser():
    made = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in ("mathvista", "mmmu", "mmmu-pro", "debate", "vlm"):
        made.add_argument(f"--{name}", type=Path, nargs="+", default=[], metavar="FILE")
    made.add_argument("--debate-labels", type=Path, metavar="FILE")
    made.add_argument("--half", choices=["tuning", "held-out", "both"], default="tuning")
    return made


def main():
    groups = defaultdict(list)
    for sample in samples(parser().parse_args()):
        groups[sample.group].append(sample)
    if not groups:
        parser().error("give at least one file of replies")
    print(f"{'':20}{'replies':>9}{'agrees':>9}{'differs':>9}{'none':>9}{'left out':>10}  a second")
    for group, members in groups.items():
        speed = rate([(s.item, s.text, s.prompt, s.earlier) for s in members])
        count = Counter(verdict(s)[0] if s.counted else "left out" for s in members)
        total = count.total() - count["left out"]
        shares = "".join(f"{count[k] / (total or 1):9.1%}" for k in ("agrees", "differs", "none"))
        print(f"{group:20}{total:9,}{shares}{count['left out']:10,}{speed:10,.0f}")


if __name__ == "__main__":
    main()
