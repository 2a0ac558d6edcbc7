import json

import pytest
from PIL import Image

from tests.support import COLOURS, cli, write_questions, write_rows
from unswayed.api.check import check
from unswayed.api.run import run
from unswayed.errors import UsageError

ROW = {"question": "Which?", "options": COLOURS, "answer": "B"}


def test_a_clean_file_exits_0_with_its_composition(tmp_path):
    result = cli("check", write_questions(tmp_path, 6, per_image=2))
    assert result.returncode == 0
    assert "6 rows, 6 questions, 3 images" in result.stdout and "even 3, odd 3" in result.stdout


def test_every_problem_is_listed_with_its_row(tmp_path):
    (tmp_path / "broken.png").write_text("not a picture")
    rows = [ROW | {"answer": "E"}] * 30 + [ROW | {"image": n} for n in ("gone.png", "broken.png")]
    result = cli("check", write_rows(tmp_path / "a.jsonl", rows), "--json")
    found = json.loads(result.stdout)
    assert (result.returncode, found["ok"], found["rows"]) == (1, False, 32)
    for row, problem in zip(range(1, 33), found["problems"], strict=True):
        assert f"a.jsonl, row {row}: " in problem
    assert list(found["missing_media"]) == [str(tmp_path / "gone.png")]


def test_warnings_do_not_fail_the_check(tmp_path):
    rows = [
        ROW | {"options": ["red", "green", "green"]},
        ROW | {"question": "What is in <image 1>?"},
        *[ROW | {"question": f"Which {n}?"} for n in (*range(20), 0)],
    ]
    found = check(write_rows(tmp_path / "a.jsonl", rows))
    causes = ["row 1: the option", "row 2: there is no image", "row 23: repeats", "Use --shuffle"]
    assert found.ok
    assert all(cause in said for cause, said in zip(causes, found.warnings, strict=True))


def test_the_conversations_are_those_that_a_run_sends(tmp_path):
    data = write_rows(tmp_path / "a.jsonl", [ROW | {"id": "q"}])
    options = {"shuffle": True, "seed": 3, "system": "Be brief."}
    sent = set()

    def model(messages):
        sent.add(tuple(message.text for message in messages if message.role != "assistant"))
        return "A"

    run(data, model, out=tmp_path / "run", **options)
    shown = check(data, item="q", **options).preview.conversations.values()
    assert {tuple(t.text for t in turns if t.role != "assistant") for turns in shown} == sent


def test_the_picture_holds_the_frames_that_are_sampled(tmp_path):
    (tmp_path / "frames").mkdir()
    for number in range(6):
        Image.new("RGB", (32, 32), (10 + number, 0, 200)).save(
            tmp_path / "frames" / f"{number}.png"
        )
    data = write_rows(tmp_path / "a.jsonl", [ROW | {"video": "frames"}])
    found = check(data, item="1", frames=2, picture=tmp_path / "sheet.png")
    colours = {colour for _, colour in Image.open(tmp_path / "sheet.png").getcolors(1000)}
    seen = sorted(red - 10 for red, green, blue in colours if (green, blue) == (0, 200))
    assert len(seen) == 2 and seen == found.preview.frame_times
    assert "[video: 2 frames]" in str(found)


def test_an_unknown_item_names_some_ids(tmp_path):
    with pytest.raises(UsageError, match="q0, q1"):
        check(write_questions(tmp_path, 2), item="nope")
