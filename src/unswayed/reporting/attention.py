"""The attention analysis as a document: its headline figures, figure 4, and the numbers."""

from unswayed.analysis.attention import Attention, View
from unswayed.rendering.charts import Axis, Chart, Figure, Point, Series
from unswayed.rendering.documents import Block, Paragraph, Section
from unswayed.rendering.tables import Cell, Entry, Table, Unit
from unswayed.text import counted


def attention_document(found: Attention, *, by_frame: bool = True) -> Section:
    one, other = found.scenarios
    scale = "per text token" if found.per_token else "summed over the text's tokens"
    blocks: list[Block] = [
        f"S is the attention from the text to a frame, {scale} and averaged over heads. "
        f"Shift is how far it moves between {one} and {other}.",
        _headlines(found),
        _figure(found),
        _shifts(found),
    ]
    if by_frame:
        blocks += [_by_frame(found, name, view) for name, view in found.views.items()]
    if found.key_frames is None:
        blocks.append(Paragraph("No question had a usable choice of key frames.", "warning"))
    if not found.complete:
        text = "Incomplete: some calls failed or videos could not be read. Run it again."
        blocks.append(Paragraph(text, "warning"))
    return Section(f"Attention of {found.model} on {found.dataset}", blocks)


def _number(value: float | None) -> Cell:
    return Cell(value, Unit.NUMBER)


def _headlines(found: Attention) -> Table:
    rows: list[list[Entry]] = []
    for name, view in found.views.items():
        s = found.scores(view)
        numbers = (s.first_frame, s.other_frames, s.lead, sum(s.shift) / len(s.shift))
        layers = ", ".join(map(str, s.shifts_most))
        rows.append([name, view.questions, view.spans[0], *map(_number, numbers), layers])
    note = "S and Shift are averaged over layers, which count from 0."
    if any(view.questions < found.questions for view in found.views.values()):
        note += (
            f" Of {counted(found.questions, 'question')}, those with no reply, a scenario that "
            "does not apply or another number of frames are left out."
        )
    return Table(
        "attention",
        "The first frame's lead, and the layers that shift most",
        ["Shown", "Questions", "First", "S first", "S others", "Lead", "Shift", "Shift most"],
        rows,
        note,
    )


def _shifts(found: Attention) -> Table:
    columns = [found.scores(view).shift for view in found.views.values()]
    rows: list[list[Entry]] = [
        [str(layer), *map(_number, shifts)]
        for layer, *shifts in zip(found.all_frames.layers, *columns, strict=True)
    ]
    return Table("attention-shift", "Shift by layer", ["Layer", *found.views], rows)


def _by_frame(found: Attention, name: str, view: View) -> Table:
    rows: list[list[Entry]] = [
        [str(layer), *map(_number, row)]
        for layer, row in zip(view.layers, found.scores(view).attention, strict=True)
    ]
    stem, title = f"attention-{name.replace(' ', '-')}", f"S by layer, with {name}"
    return Table(stem, title, ["Layer", *view.spans], rows, "S is the mean of the two scenarios.")


def _figure(found: Attention) -> Figure:
    unit = " per text token" if found.per_token else ""
    charts, shifts = [], []
    for name, view in found.views.items():
        scores = found.scores(view)
        frames = [
            Series(span, list(map(Point, view.layers, column, strict=False)))
            for span, column in zip(view.spans, zip(*scores.attention, strict=True), strict=True)
        ]
        axes = Axis("Layer"), Axis(f"Attention S{unit}")
        charts.append(Chart("lines", frames, *axes, name.capitalize(), ordered=True))
        shifts.append(Series(name, list(map(Point, view.layers, scores.shift, strict=False))))
    title = "Shift between {} and {}".format(*found.scenarios)
    charts.append(Chart("lines", shifts, Axis("Layer"), Axis(f"Shift{unit}"), title))
    note = "Key frames are numbered by their order among those chosen."
    return Figure("attention-by-layer", "Attention to each frame, by layer", charts, note)
