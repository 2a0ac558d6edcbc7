"""Files as people really save them give the clean file's items, or a message with the cause."""

import csv
import datetime
import json
import zipfile

import openpyxl
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from pyarrow.parquet import write_table

from unswayed.datasets import limits, load_dataset, survey
from unswayed.errors import DataError, UsageError

HEADER = ["id", "question", "A", "B", "C", "D", "answer"]
GRID = [
    HEADER,
    ["q1", "Which, at the café?", "None", "NA", "007", "1.50", "C"],
    ["q2", 'Is it "red"?', "yes", "no", "", "", "B"],
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in GRID[1:]]
EXPECTED = [
    ("q1", "Which, at the café?", ("None", "NA", "007", "1.50"), "C"),
    ("q2", 'Is it "red"?', ("yes", "no"), "B"),
]


def read(path, **options):
    return [(i.id, i.question, i.options, i.answer) for i in load_dataset(path, **options).items]


def write_csv(path, grid, encoding="utf-8", **dialect):
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, **dialect).writerows(grid)
    return path


def write_workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, grid in sheets.items():
            sheet = book.add_worksheet(name)
            for y, row in enumerate(grid):
                for x, cell in enumerate(row):
                    value, shown = cell if isinstance(cell, tuple) else (cell, "General")
                    sheet.write(y, x, value, book.add_format({"num_format": shown}))
    return path


GRIDS = {
    "clean": GRID,
    "title": [["Our questions, 2nd draft"], [], *GRID],
    "group names": [["about", "", "options"], *GRID],
    "empty rows": [GRID[0], [], GRID[1], ["", " ", ""], GRID[2], [""] * 7],
    "header case": [[f" {name.swapcase()} " for name in HEADER], *GRID[1:]],
    "marked letters": [["id", "question", "A.", "(B)", "C)", "D:", "answer"], *GRID[1:]],
    "spacer column": [[*row[:2], "", *row[2:]] for row in GRID],
    "reversed": [row[::-1] for row in GRID],
    "index column": [["", *HEADER], ["0", *GRID[1]], ["1", *GRID[2]]],
    "trailing separator": [[*row, ""] for row in GRID],
    "joined files": [*GRID[:2], HEADER, GRID[2]],
    "macOS accents": [[c.replace("é", "e\u0301").replace(" ", "\xa0") for c in r] for r in GRID],
}


@pytest.mark.parametrize("grid", GRIDS.values(), ids=GRIDS)
def test_a_grid_gives_the_same_items_however_it_is_laid_out(tmp_path, grid):
    for separator in ",;\t|":
        assert read(write_csv(tmp_path / "a.CSV", grid, delimiter=separator)) == EXPECTED
    assert read(write_workbook(tmp_path / "a.xlsx", questions=grid)) == EXPECTED


@pytest.mark.parametrize(
    "style", [{"encoding": "utf-8-sig"}, {"lineterminator": "\r"}, {"quoting": csv.QUOTE_ALL}]
)
def test_csv_dialects(tmp_path, style):
    assert read(write_csv(tmp_path / "a.csv", GRID, **style)) == EXPECTED


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RECORDS, indent=2),
        "\ufeff" + "\r\n\r\n".join(map(json.dumps, RECORDS)),
        json.dumps({"version": 2, "data": RECORDS}),
        json.dumps({name: [row[name] for row in RECORDS] for name in HEADER}),
        json.dumps({name: {n: row[name] for n, row in enumerate(RECORDS)} for name in HEADER}),
        json.dumps({row["id"]: {k: v for k, v in row.items() if k != "id"} for row in RECORDS}),
    ],
)
def test_json_shapes(tmp_path, name, content):
    (tmp_path / name).write_text(content, encoding="utf-8")
    assert read(tmp_path / name) == EXPECTED


def test_parquet_gives_json_tags(tmp_path):
    extra = {"day": datetime.date(2024, 3, 1), "weight": pl.lit(0.1, pl.Float32)}
    pl.DataFrame(RECORDS).with_columns(**extra).write_parquet(path := tmp_path / "a[1].parquet")
    assert read(path) == EXPECTED
    assert load_dataset(path).items[0].tags == {"day": "2024-03-01", "weight": 0.1}


def test_parquet_s_maps_durations_and_videos(tmp_path):
    (tmp_path / "v.mp4").write_bytes(b"named")
    columns = {
        "question": ["Who?"] * 2,
        "options": pa.array([[("A", "Ann"), ("B", "Bo")]] * 2, pa.map_(pa.string(), pa.string())),
        "answer": ["B"] * 2,
        "video": [{"bytes": None, "path": "v.mp4"}, {"bytes": b"embedded", "path": "v.mp4"}],
        "end": [datetime.timedelta(minutes=1, milliseconds=500)] * 2,
    }
    write_table(pa.table(columns), tmp_path / "a.parquet")
    items = load_dataset(tmp_path / "a.parquet").items
    assert {(item.options, item.video.end) for item in items} == {(("Ann", "Bo"), 60.5)}
    assert [item.video.path.read_bytes() for item in items] == [b"named", b"embedded"]


def test_parquet_s_short_floats_and_times_of_day(tmp_path):
    row = {"question": "How far?", "options": [0.1, 0.2], "answer": "B", "video": "v.mp4"}
    rows = pl.DataFrame([row | {"start": datetime.time(0, 1, 30)}])
    rows.cast({"options": pl.List(pl.Float32)}).write_parquet(tmp_path / "a.parquet")
    (item,) = load_dataset(tmp_path / "a.parquet", media=False).items
    assert (item.options, item.video.start) == (("0.1", "0.2"), 90)


def test_a_quote_in_a_script_s_tsv_is_text(tmp_path):
    (path := tmp_path / "a.tsv").write_text('question\tanswer\n"Hi," said who?\tAnn\n')
    assert read(path) == [("1", '"Hi," said who?', (), "Ann")]


def test_excel_cells_are_read_as_the_sheet_shows_them(tmp_path):
    (tmp_path / "v.mp4").touch()
    row = [12.0, "?", (1.5, "0.00"), (7, "000"), (0.25, "0%"), (1.26, "0.0"), "A", "v.mp4"]
    times = [(datetime.time(1, 30), "h:mm"), (datetime.time(0, 2, 5), "mm:ss")]
    grid = [[*HEADER, "video", "start", "end"], row + times]
    (item,) = load_dataset(write_workbook(tmp_path / "a.xlsx", questions=grid)).items
    assert (item.id, item.options) == ("12", ("1.50", "007", "25%", "1.26"))
    assert (item.video.start, item.video.end) == (90, 125)


def test_the_sheet_is_found_or_asked_for(tmp_path):
    assert read(write_workbook(tmp_path / "a.xlsx", notes=[["Hello"]], data=GRID)) == EXPECTED
    both = write_workbook(tmp_path / "b.xlsx", dev=GRID[:2], test=GRID)
    with pytest.raises(DataError, match=r'"dev", "test" all hold questions.*--split'):
        read(both)
    assert read(both, split="Dev") == EXPECTED[:1]
    assert load_dataset(both, split="dev").name == "b-dev"
    book = openpyxl.load_workbook(both)
    book["dev"].sheet_state = "hidden"
    book.save(both)
    assert read(both) == EXPECTED


def test_unknown_columns_are_listed_from_below_the_title(tmp_path):
    grid = [["Quiz"], ["Frage", "Lösung"], ["Wer?", "Ann"]]
    with pytest.raises(DataError, match="Its columns are: Frage, Lösung"):
        read(write_workbook(tmp_path / "a.xlsx", notes=[["Hello"]], quiz=grid))


DAY = datetime.date(2024, 3, 4)


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (1.5, '"$"#,##0.00_);("$"#,##0.00)', "$1.50"),
        (-1.5, "#,##0.00\\ [$€-407]", "-1.50 €"),
        (12, '0" cm"', "12 cm"),
        (12, '0"%"', "12%"),
        (12000, '0,"k"', "12000"),
        (DAY, "dd/mm/yyyy", "2024-03-04"),
        (DAY, "mmm-yy", "March 2024"),
        (DAY, "d-mmm", "4 March"),
        (DAY, "dddd", "Monday"),
    ],
)
def test_a_format_that_carries_meaning_is_kept(tmp_path, value, number_format, shown):
    grid = [["question", "A", "B", "answer"], ["Which?", "other", *[(value, number_format)] * 2]]
    assert read(write_workbook(tmp_path / "a.xlsx", quiz=grid)) == [
        ("1", "Which?", ("other", shown), "B")
    ]


def test_a_merged_cell_counts_in_each_of_its_rows(tmp_path):
    sheet = (book := openpyxl.Workbook()).active
    sheet.append(["video", "question", "options", None, None, "answer"])
    sheet.append([None, None, "A", "B", "C"])
    sheet.append(["v.mp4", "Who?", "Ann", "Bo", "Cy", "C"])
    sheet.append([None, "Why?", "rain", "snow", None, "B"])
    sheet.append([])
    sheet.append([None, "When?", "now", "then", None, "A"])
    for cells in ("A1:A2", "B1:B2", "C1:E1", "F1:F2", "A3:A5", "D4:E4"):
        sheet.merge_cells(cells)
    book.save(tmp_path / "a.xlsx")
    items = load_dataset(tmp_path / "a.xlsx", media=False).items
    assert [(item.video and item.video.path.name, item.options) for item in items] == [
        ("v.mp4", ("Ann", "Bo", "Cy")),
        ("v.mp4", ("rain", "snow")),
        (None, ("now", "then")),
    ]


def test_a_formula_gives_its_value_and_is_refused_if_it_has_none(tmp_path):
    grid = [["question", "A", "B", "C", "answer"], ["Which?", 1, 2, "=1+2", "A"]]
    sheet = (book := openpyxl.Workbook()).active
    for row in grid:
        sheet.append(row)
    book.save(without_value := tmp_path / "a.xlsx")
    for path in (without_value, write_workbook(tmp_path / "with_0.xlsx", quiz=grid)):
        with pytest.raises(DataError, match="row 2: an option is a formula that has never been"):
            read(path)
    with xlsxwriter.Workbook(tmp_path / "b.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(grid):
            sheet.write_row(number, 0, row)
        sheet.write_formula("D2", "=1+2", value=3)
    assert read(tmp_path / "b.xlsx") == [("1", "Which?", ("1", "2", "3"), "A")]


def test_split_is_never_ignored(tmp_path):
    grid = [[*row, split] for row, split in zip(GRID, ["split", "dev", "Test"], strict=True)]
    assert read(write_csv(tmp_path / "a.csv", grid), split="test") == EXPECTED[1:]
    with pytest.raises(UsageError, match="Choose from: dev, test"):
        read(tmp_path / "a.csv", split="train")
    with pytest.raises(DataError, match="Leave out --split"):
        read(write_csv(tmp_path / "b.csv", GRID), split="test")


ROW = b'{"question": "Who?", "answer": "Ann"}\n'
FAULTS = [
    ("a.csv", b"", "the file is empty"),
    ("a.csv", b"question,answer\n", "has no rows"),
    (
        "a.csv",
        b"prompt;answer\nWho?;Ann\n",
        "columns are: prompt, answer. Name yours with --column",
    ),
    ("a.csv", b"question,answer\nWho, me?,Ann\n", "row 2: has more cells than the header"),
    ("a.csv", b'question,answer\n"Who?,Ann\nWhy?,Rain\n', "row 2: a quoted cell does not end"),
    ("a.csv", b'question,answer\n"Who\nnow?",Ann\nWhy?,\n', "row 3 (line 4): answer is empty"),
    ("a.csv", b"question,answer,Answer\nWho?,Ann,Bo\n", 'two columns are named "answer"'),
    ("a.csv", b"question,answer\nWho?,Ren\xe9\n", "line 2: the text is not UTF-8"),
    ("a.csv", b"question,answer\nWho?,#REF!\n", "row 2: answer is the spreadsheet error #REF!"),
    ("a.csv", b"question;answer\nWer?;#NV\n", "row 2: answer is the spreadsheet error #NV"),
    ("a.csv", b"question,answer\n" + b"x" * 200_000 + b",y", "longer than 100,000 characters"),
    ("a.csv", b"question,answer" + b",x" * 600, "more than 500 columns"),
    ("a.jsonl", ROW + b"\n{'question': 1}\n" + ROW, "row 3: not valid JSON"),
    ("a.jsonl", ROW + b'{"question": "\\ud83d", "answer": 1}', "row 2: question holds half"),
    ("a.jsonl", ROW + b"[" * 100_000, "row 2: values are nested"),
    ("a.jsonl", ROW[:-2] + b', "x": ' + b"[" * 30 + b"1" + b"]" * 30 + b"}", "x is nested"),
    ("a.jsonl", ROW + b'{"answer": ' + b"1" * 5000 + b"}", "row 2: a number has thousands"),
    ("a.json", b'[\n{"question": "Who?",\n"answer": 1,}\n]', "line 3: not valid JSON"),
    ("a.json", b'{"1": ' + ROW + b', "1": ' + ROW + b"}", 'the key "1" is given twice'),
    ("a.json", b"3", "holds no rows"),
    ("a.json", b'{"question": ["Who?", "Why?"], "answer": ["Ann"]}', '"answer" lacks one value'),
    ("a.jsonl", ROW.replace(b"{", b"{\n") * 2, "Put the objects in a list, or each on one line"),
    ("a.csv", b"question,A,B,,answer\nWho?,Ann,Bo,Cy,A\n", 'row 2: "Cy" is in a column with no'),
    ("a.csv", b"question,x,y,answer\nWho?,Ann,Bo,b\n", 'row 2: answer "b" is a letter, but'),
    ("a.xlsx", b"question,answer", "cannot be read as a workbook"),
    ("a.parquet", b"PAR1 cut off here", "cannot be read as Parquet"),
    ("a.parquet", b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
    ("a.xls", b"x", "Save it as .jsonl"),
]


@pytest.mark.parametrize(("name", "content", "cause"), FAULTS, ids=[f[2] for f in FAULTS])
def test_a_bad_file_is_named_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(DataError) as raised:
        read(tmp_path / name)
    assert str(raised.value).startswith(str(tmp_path / name))
    assert cause in str(raised.value)


def test_files_past_the_limits_are_refused(tmp_path, monkeypatch):
    with zipfile.ZipFile(bomb := tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * (2 << 20))
    (large := tmp_path / "large.jsonl").write_bytes(ROW * 30_000)
    repeated = tmp_path / "repeated.parquet"
    pl.DataFrame({"question": ["x" * 50_000] * 100, "answer": "y"}).write_parquet(repeated)
    monkeypatch.setattr(limits, "TEXT_BYTES", 1 << 20)
    monkeypatch.setattr(limits, "PARQUET_BYTES", 1 << 20)
    for path, cause in {bomb: "unzips to", large: "larger than", repeated: "unpacks to"}.items():
        with pytest.raises(DataError, match=cause):
            read(path)
    monkeypatch.setattr(limits, "CELLS", 1000)
    (packed := tmp_path / "packed.json").write_text("[" + "{}," * 1000 + "{}]")
    with pytest.raises(DataError, match="more than 1,000 cells"):
        read(packed)
    monkeypatch.setattr(limits, "ROWS", 1)
    for path in (write_csv(tmp_path / "a.csv", GRID), repeated):
        with pytest.raises(DataError, match="more than 1 rows"):
            read(path)


@given(st.integers(min_value=0), st.sampled_from([0, 127, 255]))
def test_a_damaged_parquet_file_gives_items_or_problems(tmp_path, place, byte):
    pl.DataFrame(RECORDS).write_parquet(path := tmp_path / "a.parquet", compression="uncompressed")
    content = bytearray(path.read_bytes())
    content[place % len(content)] = byte
    path.write_bytes(content)
    found = survey(path)
    assert found.dataset.items or found.problems


PIECES = ['"', ",", "\n", "\t", "[", "]", "{", "}", ":", "'", "\\", "\0", "A", "1", "|", "null"]


@given(
    st.sampled_from(["a.csv", "a.jsonl"]),
    st.sampled_from(["", "question,options,answer,video\n", '{"question": "?", "answer": ']),
    st.lists(st.sampled_from(PIECES), max_size=30),
)
def test_any_text_gives_items_or_problems(tmp_path, name, start, pieces):
    (tmp_path / name).write_text(start + "".join(pieces))
    found = survey(tmp_path / name)
    assert found.dataset.items or found.problems
