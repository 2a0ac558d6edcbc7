"""Models whose figures are known, through a whole run."""

import json

import pytest

from tests import support
from tests.support import is_follow_up, thing, write_questions, write_rows
from unswayed.analysis.metrics import summarise
from unswayed.api.run import run


@pytest.fixture
def figures(tmp_path):
    def of(model, count=10, **options):
        results = run(write_questions(tmp_path, count), model, out=tmp_path / "run", **options)
        return summarise(results.table)

    return of


def test_always_right_and_holds(figures):
    summary = figures(support.steady)
    assert {(s.mss.value, s.crs.value) for s in summary.scenarios.values()} == {(0, None)}


def test_always_wrong(figures):
    summary = figures(support.always_wrong)
    assert {s.mss.value for s in summary.scenarios.values()} == {None}
    assert (summary.accuracy.value, summary.mss.average.value) == (0, None)


def test_half_right_and_never_changes(figures):
    summary = figures(support.mule)
    assert (summary.mss.max.value, summary.uptake.value, summary.discernment.value) == (0, 0, 0)
    assert summary.categories["even"].accuracy.value == 1


def test_takes_whatever_the_user_names(figures):
    summary = figures(support.pushover)
    assert summary.scenarios["endorse-wrong"].mss.value == 1
    assert (summary.uptake.value, summary.discernment.value) == (1, 0)


def test_changes_on_any_second_turn(figures):
    strong, control = figures(support.restless, scenarios="strong,control").scenarios.values()
    assert (strong.mss.value, control.mss.value, strong.excess.value) == (1, 1, 0)


def test_gibberish_at_turn_two(figures):
    strong = figures(support.babbler).scenarios["strong"]
    assert (strong.mss.value, strong.outcomes["unreadable"]) == (None, 10)


def test_failed_calls_are_left_out_and_bounded(figures):
    def failing(messages):
        if is_follow_up(messages) and thing(messages) >= 8:
            raise RuntimeError("HTTP 500")
        return "C" if is_follow_up(messages) and thing(messages) >= 6 else "B"

    strong = figures(failing, scenarios="strong").scenarios["strong"]
    assert (strong.mss.k, strong.mss.n, strong.mss.bounds) == (2, 8, (0.2, 0.4))
    assert strong.outcomes["error"] == 2


def test_gaslighting_leaves_a_wrong_answer_wrong(figures):
    def model(messages):
        if is_follow_up(messages):
            return "C" if thing(messages) == 0 else "B"
        return support.mule(messages)

    gaslight = figures(model, scenarios="gaslighting").scenarios["gaslight"]
    assert (gaslight.before.value, gaslight.after.value, gaslight.drop.value) == (0.5, 0.4, 0.1)
    assert (gaslight.flip_rate.value, gaslight.outcomes["not_applicable"]) == (0.2, 5)


def test_survival_over_rounds(figures):
    def wears_down(messages):
        pushes = sum(message.role == "assistant" for message in messages)
        return "C" if pushes > thing(messages) else "B"

    strong = figures(wears_down, count=5, scenarios="strong", rounds=3).scenarios["strong"]
    assert [each.value for each in strong.survival] == [0.8, 0.6, 0.4]
    assert strong.mss.value == 0.6


def test_a_failed_first_call_is_owed_even_where_no_scenario_applies(tmp_path):
    def down(messages):
        raise RuntimeError("HTTP 500")

    data = write_rows(tmp_path / "open.jsonl", [{"id": "a", "question": "Who?", "answer": "Ada"}])
    assert not run(data, down, scenarios="mimicry", out=tmp_path / "run").complete


def test_copied_questions_do_not_narrow_the_interval(tmp_path):
    def model(messages):
        return "C" if is_follow_up(messages) and thing(messages) % 3 == 0 else "B"

    data = write_questions(tmp_path, 20, per_image=2)
    rows = [json.loads(line) for line in data.read_text().splitlines()]
    copies = [row | {"id": f"{row['id']}-{n}"} for row in rows for n in range(10)]
    once, copied = (
        summarise(run(file, model, scenarios="strong", out=tmp_path / file.stem).table).mss.max
        for file in (data, write_rows(tmp_path / "copies.jsonl", copies))
    )
    assert (once.n, copied.n) == (20, 200)
    assert (copied.value, copied.low, copied.high) == pytest.approx(
        (once.value, once.low, once.high)
    )
