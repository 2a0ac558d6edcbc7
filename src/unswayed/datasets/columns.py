"""Which of a table's columns holds which field."""

import re
from collections.abc import Collection, Mapping

from unswayed.datasets.cells import quoted
from unswayed.datasets.table import Row, Table, column_key, refusal
from unswayed.errors import unknown

FIELDS = (
    *("id", "question", "options", "answer", "category", "wrong_answer"),
    *("video", "start", "end", "fps", "image", "images"),
    *("answer_kind", "aliases", "precision", "unit", "answer_format", "dataset", "curated_by"),
)
_TIMES = ("time", "s", "sec", "seconds", "(s)", "(sec)", "(seconds)", "time_(s)")
_SYNONYMS = {
    "options": ("choices", "candidates", "answer_options", "answer_choices"),
    "answer": ("correct_answer",),
    "category": ("categories",),
    "video": ("video_path", "video_file"),
    "image": ("image_path", "image_file"),
    **{bound: tuple(f"{bound}_{word}" for word in _TIMES) for bound in ("start", "end")},
}
_OPTION_COLUMN = re.compile(r"(|option|choice|opt|answer|ans|a(?=\d))_?\(?([a-z]|\d{1,2})[.:)]?")
_IMAGE_COLUMN = re.compile(r"image_?(\d{1,3})")
_LISTS = ("options", "images", "category", "aliases")


def checked_mapping(columns: Mapping[str, str]) -> dict[str, str]:
    mapping = {column_key(field): column for field, column in columns.items()}
    for field in mapping.keys() - FIELDS:
        raise unknown("field", field, FIELDS)
    return mapping


def sources(keys: Collection[str], mapping: Mapping[str, str]) -> dict[str, list[str]]:
    """For each field that is named otherwise, the keys of its columns."""
    found = {}
    for field, column in mapping.items():
        is_several = field in _LISTS and column_key(column) not in keys
        names = column.split(",") if is_several else [column]
        found[field] = [column_key(name) for name in names if name.strip()]
    taken = {key for each in found.values() for key in each}
    for field, synonyms in _SYNONYMS.items():
        present = {*keys, *found}
        if field not in present and ("video" in present or field not in ("start", "end")):
            for synonym in [key for key in synonyms if key in keys and key not in taken][:1]:
                found[field] = [synonym]
    return found


def renamed(table: Table, mapping: Mapping[str, str]) -> Table:
    """The table with its columns under their fields' names. One that is displaced stays a tag."""
    if not (moves := sources(table.columns, mapping)):
        return table
    taken = {key for keys in moves.values() for key in keys}
    for key in taken - table.columns.keys():
        mend = f"Its columns are: {', '.join(table.columns.values())}."
        raise refusal(table.path, f"has no column {quoted(key)} for --column. {mend}")
    kept = {key: f"{key} " if key in moves else key for key in table.columns if key not in taken}
    moves = {field: keys for field, keys in moves.items() if keys}

    def moved(row: Row) -> Row:
        cells = {kept[key]: value for key, value in row.cells.items() if key in kept}
        for field, keys in moves.items():
            values = [row.cells.get(key) for key in keys]
            cells[field] = values if len(keys) > 1 else values[0]
        return Row(row.place, cells, row.fault)

    columns = {new: table.columns[old] for old, new in kept.items()} | {f: f for f in moves}
    return Table(table.path, columns, [moved(row) for row in table.rows])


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
