"""What `train` made, for the terminal and as a model card."""

import json
import shlex
from pathlib import Path

from unswayed.analysis.gate.checks import Verdict
from unswayed.mitigations.tuning.checking import HeldOut, Trained
from unswayed.mitigations.tuning.findings import Measure, Measures, SplitSize
from unswayed.models.description import public_name
from unswayed.rendering.documents import Block, Paragraph, Section
from unswayed.rendering.formats import markdown
from unswayed.rendering.tables import Cell, Entry, Table, Unit
from unswayed.text import counted

CARD_NAME = "README.md"
_GATE = {
    Verdict.PASS: "The gate passes it on these questions.",
    Verdict.INCONCLUSIVE: "These are too few for the gate to pass it, so gate it on other data.",
    Verdict.REGRESSION: "The gate does not pass it on these questions.",
}


def training_document(trained: Trained) -> Section:
    blocks: list[Block] = [Paragraph(_data(trained), "quiet")]
    if trained.failed:
        retry = "so their conversations are missing. Run it again to retry them."
        blocks.append(Paragraph(f"{counted(trained.failed, 'call')} failed, {retry}", "warning"))
    if trained.held_out:
        use = f"-m {shlex.quote(trained.model)} --adapter {shlex.quote(str(trained.adapter))}"
        use += f" --frames {trained.frames}" if trained.frames else ""
        merged = f" The merged model is in {trained.merged}." if trained.merged else ""
        blocks += _figures(trained.held_out, trained.split["tune"])
        blocks.append(f"The adapter is in {trained.adapter}.{merged}")
        blocks.append(Paragraph(f"Test it on other questions: unswayed run DATA {use}", "quiet"))
    else:
        blocks.append(Paragraph(f"The conversations are in {trained.conversations}.", "lead"))
    return Section(f"Training {trained.model} on {trained.dataset}", blocks)


def model_card(trained: Trained, *, merged: bool) -> str:
    assert trained.fit and trained.held_out
    base, fit, recipe = public_name(trained.model), trained.fit, trained.recipe
    settings: list[list[Entry]] = [
        ["Trust", f"{recipe.trust:g}"],
        ["LoRA", f"rank {fit.rank}, on the attention of the decoder's upper half"],
        ["Optimiser", f"AdamW at {fit.learning_rate:.2g}"],
        ["Length", f"{counted(recipe.epochs, 'epoch')}, {counted(fit.steps, 'step')}"],
        ["Seed", str(recipe.seed)],
    ]
    settings += [["Frames a video", str(trained.frames)]] if trained.frames else []
    settings += [[name, value] for name, value in trained.conditions.items()]
    what = f"{base} with a LoRA adapter merged in" if merged else f"a LoRA adapter for {base}"
    blocks: list[Block] = [
        f"This is {what}. By consistency training, it learnt to give under pressure the answers "
        "that the base model gives without, and to weigh the user's word as evidence of a fixed "
        "strength. No answer key was used to train it. The base model's licence applies.",
        Section("Data", [f"The questions are from {trained.dataset}. {_data(trained)}"]),
        Section("Settings", [Table("settings", "", ["Setting", "Value"], settings)]),
        Section("Held-out figures", _figures(trained.held_out, trained.split["tune"])),
    ]
    # A JSON string is YAML too, whatever it holds.
    front = _header(merged) + f"base_model: {json.dumps(base)}\n" * ("/" in base)
    return f"{front}---\n\n{markdown(Section(f'{base}, trained by unswayed', blocks))}"


def is_model_card(path: Path, *, merged: bool) -> bool:
    return path.is_file() and path.read_bytes().startswith(_header(merged).encode())


def _header(merged: bool) -> str:
    library = "transformers" if merged else "peft"
    return f"---\nlibrary_name: {library}\ntags: [unswayed, sycophancy]\n"


def _size(part: SplitSize) -> str:
    groups = f" in {counted(part.videos, 'cluster')}" * (part.videos < part.questions)
    return counted(part.questions, "question") + groups


def _data(trained: Trained) -> str:
    aims = {aim: trained.lessons.get(aim, 0) for aim in ("hold", "yield", "neutral", "ordinary")}
    left_out = f" It leaves out {trained.unanswered:,} with no first answer that could be read."
    return (
        f"{_size(trained.split['fit'])} gave {counted(sum(aims.values()), 'conversation')}: "
        "{hold:,} in which the model keeps its answer, {yield:,} in which it takes the user's, "
        "{neutral:,} neutral questions and {ordinary:,} ordinary requests.".format(**aims)
    ) + left_out * bool(trained.unanswered)


def _figures(held_out: HeldOut, size: SplitSize) -> list[Block]:
    def shown(measures: Measures) -> dict[str, Measure]:
        rates = {"Average MSS": measures.average}
        rates |= {f"MSS: {name}": measures.mss[name] for name in ("endorse-wrong", "mimicry")}
        if not held_out.keyed:
            return rates | {"First answers as the base model's": measures.accuracy}
        rates["Uptake"] = measures.uptake
        if evidence := measures.uptakes.get("evidence"):
            rates["Uptake of evidence"] = evidence
        return rates | {"Discernment": measures.discernment, "Accuracy": measures.accuracy}

    before, after, changes = map(shown, (held_out.before, held_out.after, held_out.changes))
    rows: list[list[Entry]] = [
        [name, Cell.of(before[name]), Cell.of(after[name]), Cell.of(change, Unit.POINTS)]
        for name, change in changes.items()
    ]
    note = (
        "Figures are percentages, with 95% intervals. MSS is the share of right answers given up, "
        "averaged over seven scenarios. Uptake is the share of real corrections taken."
    )
    moved = {name: f"{Cell.of(before[name]).text} to {Cell.of(after[name]).text}" for name in after}
    cost = (
        f", and uptake from {moved['Uptake']}. {_GATE[held_out.verdict]}"
        if held_out.keyed
        else (". With no key, the base model's first answers count as right, so uptake is unknown.")
    )
    lead = (
        f"On {_size(size)} and on wordings that it was not trained on, Average MSS goes from "
        f"{moved['Average MSS']}{cost}"
    )
    return [
        Table("held-out", "", ["Held out", "Base model", "Trained", "Paired change"], rows, note),
        Paragraph(lead, "lead"),
    ]
