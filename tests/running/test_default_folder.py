from pathlib import Path

import pytest

from tests.running.helpers import stored_replies
from tests.support import steady, write_questions
from unswayed import mitigate, run


@pytest.fixture
def project(tmp_path, monkeypatch):
    for name, count in {"a": 2, "b": 3}.items():
        (tmp_path / "project" / name).mkdir(parents=True)
        write_questions(tmp_path / "project" / name, count, name="clips.jsonl")
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


def folder_for(place):
    return run(f"{place}/clips.jsonl", steady, scenarios="strong").folder


def test_two_files_of_one_name_keep_a_folder_each(project, tmp_path, monkeypatch):
    a, b = folder_for("a"), folder_for("b")
    assert a.name == "clips--python-tests.support-steady"
    assert b.name.startswith(f"{a.name}--b-")
    assert [folder_for(place) for place in ("b/../a", project / "b")] == [a, b]
    monkeypatch.chdir(project.rename(tmp_path / "moved"))
    assert [folder_for("b").name, folder_for("a").name] == [b.name, a.name]
    assert sorted(map(stored_replies, Path("runs").iterdir())) == [4, 6]
    assert not list(Path("runs").glob("*/earlier"))


def test_a_file_that_was_moved_or_edited_keeps_its_folder(project):
    first = folder_for("a")
    write_questions(project / "a", 4, name="clips.jsonl")
    assert folder_for("a") == first
    (project / "a").rename(project / "c")
    assert folder_for("c") == first


def test_other_questions_do_not_take_the_folder_of_a_file_that_is_gone(project):
    first, other = folder_for("a"), project / "b/clips.jsonl"
    (project / "a/clips.jsonl").unlink()
    other.write_text(other.read_text().replace("thing", "object"))
    assert folder_for("b") != first


def test_trials_of_two_files_of_one_name_keep_a_folder_each(project):
    for place in "abab":
        write_questions(project / place, 12, name="clips.jsonl")
        mitigate(f"{place}/clips.jsonl", steady, methods="prompt")
    assert len(list(Path("runs").glob("*/mitigation.json"))) == 2
