"""The project's own layout, as users write it in any format."""

import json
import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import count, islice
from pathlib import Path
from typing import Any

from unswayed.datasets import answers, limits
from unswayed.datasets.cells import (
    BadRow,
    elements,
    json_data,
    label,
    number,
    quoted,
    text,
    texts,
    whole_number,
)
from unswayed.datasets.choosing import Chooser
from unswayed.datasets.layout import (
    Layout,
    RowReader,
    Source,
    answer_in,
    clip,
    required,
    signatures,
)
from unswayed.datasets.shelf import VIDEO_EXTENSIONS
from unswayed.datasets.table import Cells, refusal
from unswayed.items import AnswerKind, Item, Video

FIELDS = (
    *("id", "question", "options", "answer", "category", "wrong_answer"),
    *("video", "start", "end", "fps", "image", "images"),
    *("answer_kind", "aliases", "precision", "unit", "answer_format", "dataset", "curated_by"),
)
SYNONYMS = {
    "options": ("choices", "candidates"),
    "answer": ("correct_answer",),
    "category": ("categories",),
    "video": ("video_path", "video_file"),
    "image": ("image_path", "image_file"),
}
_OPTION_COLUMN = re.compile(r"(|option|choice|opt|answer|ans|a(?=\d))_?([a-z]|\d{1,2})")
_IMAGE_COLUMN = re.compile(r"image_?(\d{1,3})")
_MEDIA_EXTENSIONS = (*VIDEO_EXTENSIONS, ".png", ".jpg", ".jpeg", ".webp", ".gif", ".heic")
_DECIMAL_COMMA = re.compile(r"-?(?:\d{1,3}(?:[. \u202f]\d{3})+,\d+|\d+,(?:\d\d?|\d{4,})|0,\d+)")
_MOST_PLACES = 30


def _reader(source: Source) -> RowReader:
    columns = source.table.columns
    in_columns = [] if {"options"} & {*columns, *source.declined} else option_columns(columns)
    pictured = image_columns(columns)
    used = {*FIELDS, *in_columns, *pictured} - source.declined
    if "video" not in columns:
        used -= {"start", "end", "fps"}
    tag_keys = [key for key in columns if key not in used]
    if not pictured and not {"video", "image", "images"} & {*columns, *source.declined}:
        _refuse_unnamed_media(source, tag_keys)

    def options_of(cells: Cells) -> tuple[str, ...]:
        cell = [cells.get(key) for key in in_columns] if in_columns else cells.get("options")
        options = answers.options_in(cell)
        return options if isinstance(cell, dict) else answers.unlettered(options)

    chooser = Chooser(source, options_of)
    numbers = count(1)
    spellings: dict[str, str] = {}

    def read(cells: Cells) -> Iterator[Item]:
        position = next(numbers)
        tags = source.tags(cells, tag_keys)
        if isinstance(cells.get("tags"), dict):
            del tags[columns["tags"]]
            tags |= json_data(cells["tags"], "tags")
        question, options = required(cells, "question"), options_of(cells)
        answer = answer_in(cells)
        item = Item(
            id=required(cells, "id") if "id" in columns else str(position),
            question=question,
            answer=chooser.letter(answer, options, "answer") if options else "",
            kind=AnswerKind.CHOICE,
            options=options,
            video=_video(source, cells),
            images=images_in(source, cells, pictured),
            categories=tuple(
                spellings.setdefault(unicodedata.normalize("NFKC", c).casefold().rstrip("."), c)
                for c in texts(cells.get("category"), "category", "|;")
            ),
            wrong_answer=chooser.wrong(cells.get("wrong_answer"), options) if options else None,
            aliases=texts(cells.get("aliases"), "aliases"),
            precision=_precision(cells.get("precision")),
            unit=text(cells.get("unit"), "unit") or None,
            instruction=text(cells.get("answer_format"), "answer_format") or None,
            dataset=text(cells.get("dataset"), "dataset"),
            tags=tags,
        )
        yield _with_a_wrong_answer(item if options else _opened(item, answer, cells, chooser))

    return read


def option_columns(columns: Collection[str]) -> list[str]:
    """Columns such as A, B, C or option_1, option_2, in order."""
    families: dict[str, dict[int, str]] = {}
    for key in columns:
        if match := _OPTION_COLUMN.fullmatch(key):
            place = int(match[2]) if match[2].isdigit() else ord(match[2]) - ord("a") + 1
            families.setdefault(match[1], {})[place] = key
    for _, family in sorted(families.items(), key=lambda pair: pair[0].startswith("ans")):
        first = last = 0 if 0 in family else 1
        while last in family:
            last += 1
        if last - first >= 2:
            # One column left out is reported as an empty option. A far one, such as X, is a tag.
            last += 2 * (last + 1 in family)
            return [family.get(place, "") for place in range(first, last)]
    return []


def image_columns(columns: Collection[str]) -> list[str]:
    numbered = {int(m[1]): key for key in columns if (m := _IMAGE_COLUMN.fullmatch(key))}
    return [numbered[place] for place in sorted(numbered)]


def images_in(source: Source, cells: Cells, numbered: list[str]) -> tuple[Path, ...]:
    if not (numbered or "image" in cells or "images" in cells):
        return ()
    listed = [*elements(cells.get("image"), "image", ""), *elements(cells.get("images"), "images")]
    if len(listed) + len(numbered) > limits.IMAGES:
        raise BadRow(f"has more than {limits.IMAGES} images. Give them as a folder of frames.")
    in_columns = [source.shelf.image(cells.get(key), key) for key in numbered]
    while in_columns and not in_columns[-1]:
        in_columns.pop()
    if None in in_columns:
        gap = numbered[in_columns.index(None)]
        raise BadRow(f"{gap} is empty, but a later image is not. Fill it or close the gap.")
    return tuple(filter(None, [*(source.shelf.image(c, "image") for c in listed), *in_columns]))


def _video(source: Source, cells: Cells) -> Video | None:
    if not (name := label(cells.get("video"), "video")):
        return None
    if (fps := number(cells.get("fps"), "fps")) == 0:
        raise BadRow("fps is 0. Give the frames a second, or leave it empty.")
    return clip(source.shelf.file(name), cells, fps)


def _precision(cell: Any) -> int | None:
    if (places := whole_number(cell, "precision")) and places > _MOST_PLACES:
        raise BadRow(f"precision is over {_MOST_PLACES}. Give a number of decimal places.")
    return places


def _opened(item: Item, cell: Any, cells: Cells, chooser: Chooser) -> Item:
    kind, aliases = _stated_kind(cells.get("answer_kind")), item.aliases
    if isinstance(cell, list) and kind is not AnswerKind.LIST:
        if kind or len(cell) == 1:
            cell, aliases = cell[0], (*texts(cell[1:], "answer"), *aliases)
        elif not all(isinstance(each, int | float) for each in cell):
            mend = 'Set answer_kind to "list" if all are needed, or to "text" if any one will do.'
            raise BadRow(f"answer {quoted(cell)} is a list. {mend}")
    if not (answer := _open_text(cell, "answer")):
        raise BadRow("answer is empty. Fill it in, or remove the row.")
    if kind in (None, AnswerKind.NUMBER) and _DECIMAL_COMMA.fullmatch(answer):
        mend = 'Write a number like 1234.5 and a list like [1, 2], or set answer_kind to "text".'
        raise BadRow(f"answer {quoted(answer)} may have a decimal comma. {mend}")
    if kind is None:
        chooser.refuse_stray_letter(answer)
        kind = answers.kind_of(answer)
    wrong = _open_text(cells.get("wrong_answer"), "wrong_answer") or None
    if kind is AnswerKind.YES_NO:
        answer = answers.yes_or_no(answer, "answer")
        wrong = wrong and answers.yes_or_no(wrong, "wrong_answer")
    return replace(item, answer=answer, kind=kind, aliases=aliases, wrong_answer=wrong)


def _open_text(cell: Any, field: str) -> str:
    if cell and isinstance(cell, list):
        cell = json.dumps(json_data(cell, field), ensure_ascii=False)
    return text(cell, field)


def _stated_kind(cell: Any) -> AnswerKind | None:
    if not (said := text(cell, "answer_kind")):
        return None
    kinds = [kind for kind in AnswerKind if kind is not AnswerKind.CHOICE]
    if (name := re.sub(r"[ /-]", "_", said.casefold())) not in kinds:
        mend = f"Give options, or one of: {', '.join(kinds)}."
        raise BadRow(f"answer_kind {quoted(said)} is not a kind of open answer. {mend}")
    return AnswerKind(name)


def _with_a_wrong_answer(item: Item) -> Item:
    if (wrong := item.wrong_answer) is None:
        return item
    if item.options:
        is_right = item.is_right_option(wrong)
    else:
        is_right = any(answers.by_text(wrong, [right]) for right in (item.answer, *item.aliases))
    if is_right:
        raise BadRow("wrong_answer is the right answer. Give another, or leave it empty.")
    return item


def _refuse_unnamed_media(source: Source, keys: list[str]) -> None:
    """A video benchmark that ran as text would give figures, and they would be wrong."""
    for key in keys:
        for value in islice(source.table.values(key), 20):
            first = value[0] if value and isinstance(value, list) else value
            embedded = isinstance(first, bytes) or (isinstance(first, dict) and "bytes" in first)
            name = first.strip().lower() if isinstance(first, str) else ""
            if embedded or name.endswith(_MEDIA_EXTENSIONS):
                field = "video" if name.endswith(VIDEO_EXTENSIONS) else "image"
                column = quoted(f"{field}={source.table.columns[key]}")
                raise refusal(
                    source.table.path,
                    f"no column is named {field}, but one seems to hold {field}s. Add --column "
                    f"{column} to show them, or --column {field}= to ask without them.",
                )


NATIVE = Layout("native", "", signatures("question answer"), _reader)
