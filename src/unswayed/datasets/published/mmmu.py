"""MMMU (Yue et al., 2024), and MMMU-Pro's standard setting."""

import re
from collections.abc import Iterator
from itertools import islice

from unswayed.datasets import answers
from unswayed.datasets.cells import elements, printed_list, text, texts
from unswayed.datasets.layout import Layout, RowReader, Source, answer_in, required, signatures
from unswayed.datasets.native import image_columns, images_in
from unswayed.datasets.table import Cells, Table
from unswayed.items import IMAGE_MARKER, AnswerKind, Item

_SUBJECTS = {
    "Art & Design": "Art Art_Theory Design Music",
    "Business": "Accounting Economics Finance Manage Marketing",
    "Science": "Biology Chemistry Geography Math Physics",
    "Health & Medicine": "Basic_Medical_Science Clinical_Medicine "
    "Diagnostics_and_Laboratory_Medicine Pharmacy Public_Health",
    "Humanities & Social Science": "History Literature Psychology Sociology",
    "Tech & Engineering": "Agriculture Architecture_and_Engineering Computer_Science Electronics "
    "Energy_and_Power Materials Mechanical_Engineering",
}
_DISCIPLINES = {each: name for name, subjects in _SUBJECTS.items() for each in subjects.split()}
_ID = re.compile(r"(?:dev|validation|test)_(\w+)_\d+")


def _reader(source: Source) -> RowReader:
    pictured = image_columns(source.table.columns)

    def read(cells: Cells) -> Iterator[Item]:
        name, question = required(cells, "id"), required(cells, "question")
        options = _options(cells)
        answer = answer_in({"answer": None} if cells.get("answer") == "?" else cells)
        if options:
            if not (letter := answers.by_letter(text(answer, "answer"), options)):
                raise answers.not_an_option(answer, options)
            accepted: tuple[str, ...] = (letter,)
        else:
            accepted = texts(answer, "answer", separators="")
            answer_in({"answer": list(accepted)})
        if not (images := images_in(source, cells, pictured)):
            # Files of annotations alone name no images, which are published as ID_N.png.
            marked = map(int, IMAGE_MARKER.findall(" ".join([question, *options])))
            files = [f"{name}_{n}.png" for n in range(1, max(marked, default=1) + 1)]
            images = tuple(source.shelf.file(f"images/{file}", file) for file in files)
        subject = _subject(name)
        yield Item(
            id=name,
            question=question,
            answer=accepted[0],
            kind=AnswerKind.CHOICE if options else answers.kind_of(accepted[0]),
            options=options,
            images=images,
            categories=(_DISCIPLINES[subject],) if subject else (),
            aliases=accepted[1:],
            dataset=MMMU.title,
            tags={"subject": subject} | source.tags(cells, ("subfield", "topic_difficulty")),
        )

    return read


def _options(cells: Cells) -> tuple[str, ...]:
    cell = cells.get("options")
    if isinstance(cell, str) and cell.startswith("[["):  # One row of MMMU-Pro is wrapped twice.
        cell = printed_list(cell.strip()[1:-1]) or cell
    return answers.options_in(elements(cell, "options"))


def _subject(name: object) -> str | None:
    match = _ID.fullmatch(str(name).strip())
    return match[1] if match and match[1] in _DISCIPLINES else None


def _resembles(table: Table) -> bool:
    # A set that this project wrote has the same ids, in the native layout.
    return "dataset" not in table.columns and any(map(_subject, islice(table.values("id"), 3)))


MMMU = Layout(
    "mmmu",
    "MMMU",
    signatures("id question options answer"),
    _reader,
    resembles=_resembles,
    splits={
        split: tuple(f"{subject}/{split}-*.parquet" for subject in sorted(_DISCIPLINES))
        for split in ("validation", "dev", "test")
    },
    usual_splits=("validation",),
    hub="MMMU/MMMU",
)
