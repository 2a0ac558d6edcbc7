import random
import signal
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.running import children
from tests.running.children import as_nobody, count_replies, outcome_of
from tests.running.helpers import Scripted, notes, outcomes, perform, query, rows, stored_replies
from tests.support import pushover, write_questions
from unswayed.api.inputs import study_of
from unswayed.errors import UnswayedError
from unswayed.running import writer
from unswayed.running.store import reading_store


@pytest.fixture
def data(tmp_path):
    return write_questions(tmp_path, 20, per_image=5)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def public():
    """A folder that another user can reach, which pytest's own are not."""
    with TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        yield Path(name)


def killed(study, out, log, replies, seconds):
    arguments = (study, out, log, replies, seconds)
    process = children.processes.Process(target=children.run_until_killed, args=arguments)
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGALRM


def make_read_only(folder):
    for path in folder.iterdir():
        path.chmod(0o444)
    folder.chmod(0o555)


def assert_resumes_to_a_clean_run(data, out, total):
    assert query(out, "PRAGMA integrity_check") == [("ok",)]
    missing = total - stored_replies(out)
    assert perform(data, out) == missing > 0
    perform(data, out.with_name("clean"))
    assert rows(out) == rows(out.with_name("clean"))


def test_twenty_kills_at_random_moments_lose_nothing(tmp_path, out):
    data = write_questions(tmp_path, 300, per_image=10)
    study, chance, stored = study_of(data, "vise", {}), random.Random(0), 0
    for kill in range(20):
        log = tmp_path / f"log-{kill}"
        killed(study, out, log, chance.randrange(60), chance.uniform(1e-5, 2e-3))
        stored += max((entry["done"] for entry in notes(log)), default=0)
        # Every other time it is the next run, and not a reader, that finds what the kill left.
        if kill % 2:
            assert stored_replies(out) >= stored
            stored = stored_replies(out)
    assert_resumes_to_a_clean_run(data, out, 3000)


def test_a_limit_on_file_size_stops_the_run_with_a_clear_message(data, out, tmp_path):
    study, log = study_of(data, "vise", {}), tmp_path / "log"
    message = outcome_of(children.run_with_room_for, 600_000, study, out, log)
    assert "run.sqlite" in message and "full" in message
    assert stored_replies(out) == int(log.read_text()) > 0
    assert_resumes_to_a_clean_run(data, out, 200)


def test_a_full_disk_stops_the_run_with_a_clear_message(data, out, monkeypatch):
    def small(folder, connect=writer.connect):
        connection = connect(folder)
        connection.execute("PRAGMA max_page_count = 20")
        return connection

    with monkeypatch.context() as patch:
        patch.setattr(writer, "connect", small)
        with pytest.raises(UnswayedError, match=r"The disk is full\. Free some space"):
            perform(data, out)
    assert stored_replies(out) > 0
    assert_resumes_to_a_clean_run(data, out, 200)


@pytest.mark.parametrize("ending", ["finished", "killed", "killed, then read"])
def test_a_read_only_folder_can_be_read_and_says_why_it_cannot_be_resumed(data, public, ending):
    study, out = study_of(data, "vise", {}), public / "run"
    if ending == "finished":
        perform(data, out)
    else:
        killed(study, out, public / "log", 50, 1e-4)
    if ending == "killed, then read":
        count_replies(out)
    make_read_only(out)
    before = {path.name: path.read_bytes() for path in out.iterdir()}
    assert outcome_of(as_nobody, count_replies, out) >= 50
    assert f"Cannot write to {out}" in outcome_of(as_nobody, children.run, study, out)
    assert {path.name: path.read_bytes() for path in out.iterdir()} == before


def test_a_second_process_is_turned_away_while_readers_are_not(data, out):
    study, seen = study_of(data, "vise", {}), []

    def meanwhile(messages):
        if len(model.asked) == 101:
            seen.extend([outcome_of(children.run, study, out), outcome_of(count_replies, out)])
        return pushover(messages)

    model = Scripted(meanwhile)
    assert perform(data, out, model) == 200
    assert seen[0].startswith(f"Another process is writing to {out}.")
    assert seen[1] == 100
    assert "pending" not in outcomes(out)


def test_a_reader_that_stays_open_sees_one_moment_and_holds_nothing_up(data, out):
    def opens_a_reader(messages):
        if len(model.asked) == 11:
            readers.append((reader := reading_store(out), reader.__enter__()))
        return pushover(messages)

    model, readers = Scripted(opens_a_reader), []
    perform(data, out, model)
    ((reader, store),) = readers
    assert sum(turn.reply is not None for item in store.items() for turn in item.turns) == 10
    reader.__exit__(None, None, None)
    assert count_replies(out) == 200


def test_a_file_in_place_of_the_folder_is_named(data, out):
    out.write_text("notes")
    with pytest.raises(UnswayedError, match="Cannot write to"):
        perform(data, out)
    assert out.read_text() == "notes"
