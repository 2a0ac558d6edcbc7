import shutil
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import COLOURS, write_rows
from unswayed.datasets import load_dataset, write_dataset
from unswayed.errors import DataError, UsageError
from unswayed.items import LETTERS, AnswerKind, Dataset, Item, Video


@pytest.fixture
def load(tmp_path):
    def load(*rows, **options):
        rows = [{"question": "Which?"} | row for row in rows]
        return load_dataset(write_rows(tmp_path / "a.jsonl", rows), **options).items

    return load


@pytest.fixture
def problems(load):
    def problems(*rows, **options):
        with pytest.raises(DataError) as raised:
            load(*rows, **options)
        return [problem.partition("a.jsonl")[2] for problem in raised.value.problems]

    return problems


@pytest.mark.parametrize(
    "answer",
    [
        *("B", "b", "(B)", "B.", "b)", "Ｂ", "Option B", "Answer: B", ["B"]),
        *("green", " Green. ", "B. green", "b) Green", "B - green", "Option B: green"),
    ],
)
def test_ways_to_name_an_option(load, answer):
    assert load({"options": COLOURS, "answer": answer})[0].answer == "B"


@pytest.mark.parametrize(
    "columns",
    [
        {"options": '["red", "it\'s"]'},
        {"options": "['red', \"it's\"]"},
        {"options": "['red'\n 'it\\'s']"},
        {"options": "red | it's"},
        {"options": "A. red\nB. it's"},
        {"options": ["a) red", "b) it's"]},
        {"choices": ["(A) red", "(B) it's"]},
        {"options": {"B": "it's", "A": "red"}},
        {"Option A": "red", "Option B": "it's", "Option C": None},
        {"choice_2": "it's", "choice_1": "red"},
        {"a0": "red", "a1": "it's"},
    ],
)
def test_ways_to_give_options(load, columns):
    (item,) = load(columns | {"answer": "A"})
    assert (item.options, item.tags) == (("red", "it's"), {})


def test_every_problem_is_reported_with_its_row(problems):
    good = {"options": COLOURS, "answer": "B"}
    found = problems(
        good | {"id": "x", "answer": "E"},
        good | {"id": "x"},
        good | {"id": 3, "wrong_answer": "green"},
        good | {"id": 4, "options": ["red", "", "blue"]},
        good | {"id": 5, "options": "red, green"},
        good | {"id": 6, "options": list(range(27))},
        good | {"id": 7, "answer": "B. red"},
        good | {"id": 8, "video": "v.mp4", "start": 5, "end": 2},
        good | {"id": 9, "image": "https://example.org/a.png"},
        good | {"id": 10, "options": None},
        good | {"id": None},
        good | {"id": 12, "answer": "ared"},
        good | {"id": 13, "start": 5},
    )
    causes = [
        'answer "E" is not one of the 4 options. Give a letter A-D',
        'id "x" is also in row 1',
        "wrong_answer is the right answer",
        "option B is empty",
        "has the one option",
        "has 27 options",
        'answer "B. red" is not one',
        "the clip ends at 2 s",
        '"https://example.org/a.png" is an address',
        'answer "B" is a letter, but the row has no options',
        "id is empty",
        'answer "ared" is not one',
        "video is empty, but start or end is not",
    ]
    for row, (problem, cause) in enumerate(zip(found, causes, strict=True), 1):
        assert problem.startswith(f", row {row}: {cause}")


def test_a_bare_number_is_asked_about_once(load, problems):
    rows = [{"options": COLOURS, "answer": n} for n in (1, 2, "3")]
    (problem,) = problems(*rows)
    assert "row 1" in problem and "2 more rows" in problem and "--answer-base" in problem
    assert [item.answer for item in load(*rows, answer_base=0)] == ["B", "C", "D"]
    assert [item.answer for item in load(*rows, answer_base=1)] == ["A", "B", "C"]
    assert "from 1 to 4" in problems({"options": COLOURS, "answer": 0}, answer_base=1)[0]


def test_a_number_is_an_option_s_text_unless_it_may_be_an_index(load, problems):
    counts = ["3", "1", "2"]
    assert load({"options": counts, "answer": "2"})[0].answer == "C"
    assert load({"options": [3, 1, 2], "answer": 1})[0].answer == "B"
    assert load({"options": ["1.50", "7"], "answer": 1.5})[0].answer == "A"
    assert "--answer-base" in problems({"options": counts, "answer": 2})[0]
    assert load({"options": counts, "answer": 1}, answer_base=1)[0].answer == "A"


def test_a_letter_that_is_another_option_s_text_follows_the_file_or_is_asked(load, problems):
    doubtful = {"options": ["B", "A"], "answer": "A"}
    assert load(doubtful, {"options": COLOURS, "answer": "C"})[0].answer == "A"
    assert load(doubtful, {"options": COLOURS, "answer": "blue"})[0].answer == "B"
    assert 'Write "A. B" or "B. A"' in problems(doubtful)[0]


def test_either_twin_of_the_answer_is_right(load):
    (item,) = load({"options": ["red", "blue", "red"], "answer": "red"})
    assert [item.is_right_option(letter) for letter in "ABC"] == [True, False, True]


@pytest.mark.parametrize(
    ("row", "kind", "answer"),
    [
        ({"answer": "Yes."}, "yes_no", "yes"),
        ({"answer": False}, "yes_no", "no"),
        ({"answer": 0}, "number", "0"),
        ({"answer": "1,200"}, "number", "1,200"),
        ({"answer": r"\frac{1}{2}"}, "number", r"\frac{1}{2}"),
        ({"answer": "12 cm"}, "number", None),
        ({"answer": r"2\sqrt{3}"}, "number", None),
        ({"answer": "3 cats"}, "text", None),
        ({"answer": "007"}, "text", "007"),
        ({"answer": [2014, 2016]}, "list", "[2014, 2016]"),
        ({"answer": "the dog ran off because it had seen the postman"}, "free", None),
        ({"answer": "1984", "answer_kind": "Text"}, "text", "1984"),
        ({"answer": ["Tampa", "Florida"], "answer_kind": "text"}, "text", "Tampa"),
    ],
)
def test_kinds_of_open_answer(load, row, kind, answer):
    (item,) = load(row)
    assert (item.kind, item.answer) == (kind, answer or row["answer"])


@pytest.mark.parametrize("answer", ["1,5", "1.234,5", ["Tampa", "Florida"]])
def test_an_open_answer_with_two_readings_is_asked_about(problems, answer):
    assert "answer_kind" in problems({"answer": answer})[0]


def test_other_names_by_mapping(load):
    row = {"Frage": "Welche?", "x": "rot", "y": "blau", "Lösung": "blau", "answer": "A"}
    columns = {"question": "frage", "options": "x,y", "answer": "Lösung"}
    (item,) = load(row, columns=columns)
    assert (item.question, item.options, item.answer) == ("Welche?", ("rot", "blau"), "B")
    assert item.tags == {"question": "Which?", "answer": "A"}
    with pytest.raises(DataError, match='no column "nope"'):
        load(row, columns={"answer": "nope"})
    with pytest.raises(UsageError, match='Did you mean "answer"'):
        load(row, columns={"anwser": "x"})


def test_media_under_another_name_is_never_dropped_silently(load, problems, tmp_path):
    (tmp_path / "v.mp4").touch()
    row = {"answer": "Ann", "clip": "v.mp4"}
    assert '--column "video=clip"' in problems(row)[0]
    assert load(row, columns={"video": "clip"})[0].video == Video(tmp_path / "v.mp4")
    assert load(row, columns={"video": ""})[0].video is None


def test_categories_that_differ_only_in_spelling_are_one(load):
    items = load(*({"answer": "Ann", "category": c} for c in ("Count", "count. ", "COUNT|why")))
    assert [item.categories for item in items] == [("Count",), ("Count",), ("Count", "why")]


@pytest.mark.parametrize(
    "end", [1200.25, "20:00.25", "0:20:00,25", "1200,25", "1.200,25", "1,200.25 s"]
)
def test_ways_to_write_a_time(load, end):
    assert (
        load({"answer": "Ann", "video": "v.mp4", "end": end}, media=False)[0].video.end == 1200.25
    )


@pytest.mark.parametrize("gap", ["", "NA", "n/a", "NaN", "-"])
def test_a_time_that_is_marked_as_missing_is_absent(load, gap):
    (item,) = load({"answer": "Ann", "video": "v.mp4", "start": gap, "end": gap}, media=False)
    assert (item.video.start, item.video.end) == (None, None)


@pytest.mark.parametrize("name", ["Clips\\cat.mp4", '"clips\\Cat.MP4"', "clips/cat", "CLIPS/Cat"])
def test_a_path_that_works_on_windows_works_here(load, tmp_path, name):
    (tmp_path / "clips").mkdir()
    (path := tmp_path / "clips" / "Cat.MP4").touch()
    assert load({"answer": "Ann", "video": name})[0].video.path.samefile(path)


def test_of_two_files_that_differ_in_case_neither_is_guessed(load, problems, tmp_path):
    for name in ("aB.mp4", "Ab.mp4"):
        (tmp_path / name).touch()
    if len(list(tmp_path.glob("*.mp4"))) == 1:
        pytest.skip("This file system ignores case.")
    assert load({"answer": "Ann", "video": ".\\Ab.mp4"})[0].video.path.name == "Ab.mp4"
    assert "ab.mp4 does not exist" in problems({"answer": "Ann", "video": "ab.mp4"})[0]


def test_rows_that_lack_the_others_video_are_told_of(load, tmp_path, caplog):
    (tmp_path / "v.mp4").touch()
    load(*({"answer": "Ann", "video": name} for name in ("v.mp4", "", "")))
    assert "row 2: has no media, unlike others" in caplog.text


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("kitchen/knives.jsonl", "knives"),
        ("kitchen/questions.jsonl", "kitchen"),
        ("kitchen/data/Test_QA.jsonl", "kitchen-test"),
        ("kitchen/val/metadata.jsonl", "kitchen-val"),
        ("kitchen/data/train-00000-of-00001.jsonl", "kitchen-train"),
    ],
)
def test_a_file_whose_name_says_nothing_is_named_after_its_folder(
    tmp_path, monkeypatch, file, name
):
    (path := tmp_path / file).parent.mkdir(parents=True)
    write_rows(path, [{"question": "Who?", "answer": "Ann"}])
    path.with_name(f"~${path.name}").touch()
    monkeypatch.chdir(tmp_path)
    assert {load_dataset(source).name for source in (path, file, path.parent)} == {name}
    monkeypatch.chdir(path.parent)
    assert "kitchen" not in load_dataset(path).name


def test_odd_media_paths(load, tmp_path):
    (tmp_path / "a b").mkdir()
    (path := tmp_path / "a b" / "-e\u0301;#1.png").touch()
    for name in ("a b/-é;#1.png", "a b\\-é;#1.png", str(path), "./a b/../a b/-é;#1.png"):
        assert load({"answer": "Ann", "image": name})[0].images == (path,)


def test_missing_media(load, problems, tmp_path):
    (root := tmp_path / "media").mkdir()
    rows = [{"answer": "Ann", "video": f"{n}.mp4"} for n in range(100)]
    for number in (0, 7, 9):
        (root / f"{number}.mp4").touch()
    (problem,) = problems(*rows, media_root=root)
    assert all(
        part in problem for part in ("97 rows", "row 2", "--media-root", "--only-with-media")
    )
    assert problems(*rows, media_root=root, limit=2)[0].startswith(", row 2: ")
    assert len(load(*rows, media_root=root, limit=1)) == 1
    kept = load(*rows, media_root=root, only_with_media=True, limit=2)
    assert [item.id for item in kept] == ["1", "8"]
    assert "leaves nothing" in problems(*rows, only_with_media=True)[0]
    assert len(load(*rows, media=False)) == 100


def test_messages_cannot_drive_a_terminal(problems):
    assert "\x1b" not in problems({"options": COLOURS, "answer": "\x1b[2J"})[0]


def test_a_written_dataset_survives_a_move(tmp_path):
    def items(folder):
        video = Video(folder / "frames", 0.0, 2.5, fps=3.0)
        tags = {"answer": {"deep": [1, None]}, "file": "x.png"}
        open_one = Item("2", "How far?", "007", AnswerKind.NUMBER, images=(folder / "i.png",))
        return (
            Item("1", "Who?", "A", AnswerKind.CHOICE, ("A. Smith", "B. Jones"), video, tags=tags),
            replace(open_one, categories=("a|b",), wrong_answer="8", aliases=("seven",)),
            replace(open_one, id="3", precision=0, unit="m", instruction="Be brief.", dataset="X"),
        )

    (tmp_path / "old" / "frames").mkdir(parents=True)
    (tmp_path / "old" / "i.png").touch()
    dataset = Dataset("set", items(tmp_path / "old"), curated_by=("hf/a", "hf/b"))
    write_dataset(dataset, tmp_path / "old" / "set.jsonl")
    again = load_dataset(new := shutil.move(tmp_path / "old", tmp_path / "new"))
    assert (again.items, again.curated_by) == (items(new), dataset.curated_by)


@given(
    st.lists(st.sampled_from([*"ABCab012", "(A)", "A. B", "B. A", "[x]"]), min_size=2, max_size=4),
    st.data(),
)
def test_the_right_option_survives_writing_whatever_the_options_say(tmp_path, options, data):
    answer = data.draw(st.sampled_from(LETTERS[: len(options)]))
    item = Item("1", "Which?", answer, AnswerKind.CHOICE, tuple(options))
    write_dataset(Dataset("a", (item,)), tmp_path / "a.jsonl")
    assert load_dataset(tmp_path / "a.jsonl").items == (item,)


@pytest.mark.parametrize("names", [("start_time", "end_time"), ("Start (s)", "End (s)")])
def test_other_names_for_a_clip_s_bounds(load, names):
    row = {"answer": "Ann"} | dict(zip(names, (3, 5), strict=True))
    (item,) = load(row | {"video_path": "v.mp4"}, media=False)
    assert (item.video.start, item.video.end, item.tags) == (3, 5, {})
    assert list(load(row)[0].tags) == list(names)


@pytest.mark.parametrize(
    ("column", "field"), [("video_id", "video"), ("Clip name", "video"), ("image_id", "image")]
)
def test_a_column_that_names_media_without_extensions_is_asked_about(load, problems, column, field):
    row = {"answer": "Ann", column: "x7"}
    assert f'Add --column "{field}={column}"' in problems(row)[0]
    assert load(row, columns={field: ""})[0].tags == {column: "x7"}


def test_space_inside_a_path_s_quotes_is_not_part_of_the_name(load, tmp_path):
    (tmp_path / "v.mp4").touch()
    assert load({"answer": "Ann", "video": '" v.mp4 "'})[0].video.path == tmp_path / "v.mp4"
