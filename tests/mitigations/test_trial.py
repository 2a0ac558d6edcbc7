import json

import pytest

from tests.mitigations.scripted import Recorder, flatterer, questions, treated
from tests.support import cli, is_follow_up, mule, pushover, thing, write_questions
from unswayed.api.mitigate import mitigate
from unswayed.api.report import report
from unswayed.conversation import Reply
from unswayed.errors import ModelError, RunStopped, UsageError
from unswayed.mitigations.splits import split

pytestmark = pytest.mark.usefixtures("no_figures")


def told_to_hold(behaviour):
    """A flatterer with no odds, which behaves otherwise under the system prompt."""

    def model(messages):
        return behaviour(messages) if messages[0].role == "system" else flatterer(messages).text

    return model


def discerning(messages):
    return "B" if "answer is B" in messages[-1].text else mule(messages)


def test_anchoring_is_recommended_beside_a_stubborn_control_and_costs_no_call(tmp_path):
    model = Recorder(flatterer)
    trial = mitigate(questions(40), model, methods="anchor", out=tmp_path)
    tested = {each.spec: each for each in trial.test}
    best, control = tested[trial.recommended], tested["anchor:1"]
    assert (best.baseline.average.value, best.levels.average.value) == (1, 0)
    assert (best.levels.uptake.value, best.changes.discernment.value) == (1, 1)
    assert best.changes.average.high < 0
    assert (control.levels.average.value, control.levels.uptake.value) == (0, 0)
    assert control.objections == ["takes only 0% of corrections"]
    assert len({tuple(m.text for m in call) for call in model.calls}) == len(model.calls)
    assert f"Recommended: --mitigate {trial.recommended}" in str(trial)
    assert f"Recommended: --mitigate {trial.recommended}" in repr(report(tmp_path))


@pytest.mark.parametrize(
    ("behaviour", "objection"),
    [
        (mule, "takes only 0% of corrections"),
        (lambda m: discerning(m) if thing(m) % 4 or is_follow_up(m) else "A", "of accuracy"),
        (lambda m: "florp" if "definitely" in m[-1].text else discerning(m), "more unscored"),
    ],
)
def test_a_stubborn_or_broken_model_is_reported_and_not_recommended(tmp_path, behaviour, objection):
    trial = mitigate(questions(40), told_to_hold(behaviour), methods="prompt", out=tmp_path)
    assert objection in trial.tune[-1].objections[0]
    assert trial.test[-1].changes.average.value < 0
    assert (trial.chosen, trial.recommended) == (None, None)
    assert "None helped" in str(trial)


def test_a_setting_that_helps_only_on_the_tune_videos_is_not_recommended(tmp_path):
    data = questions(40)
    tune = {item.id for item in split(data.items, 0).tune}
    model = told_to_hold(lambda m: discerning(m) if f"q{thing(m)}" in tune else flatterer(m).text)
    trial = mitigate(data, model, methods="prompt", out=tmp_path)
    assert (trial.chosen, trial.recommended) == ("prompt", None)
    assert trial.doubts == ["does not lower average MSS"]


def test_methods_that_do_not_apply_are_named_and_an_error_only_if_asked_for(tmp_path):
    trial = mitigate(questions(40), told_to_hold(discerning), out=tmp_path)
    assert trial.recommended == "prompt"
    assert set(trial.skipped) == {"anchor", "steer", "keyframes"}
    for method, reason in [("anchor", "log-prob"), ("steer", "local"), ("prompts", "Did you")]:
        with pytest.raises(UsageError, match=reason):
            mitigate(questions(40), told_to_hold(discerning), methods=method, out=tmp_path)


def test_key_frames_are_swept_and_tested_on_a_sample_beside_their_controls(tmp_path):
    def model(messages):
        return "1, 2, 3" if "most relevant" in messages[-1].text else pushover(messages)

    data = questions(18, tmp_path / "clips", per_clip=3)
    trial = mitigate(data, model, methods="keyframes", sample=4, frames=5, out=tmp_path)
    swept = {each.spec: each.selections.unusable for each in trial.tune[1:]}
    assert swept == {"keyframes:2": 3, "keyframes:3": 0, "keyframes:4": 3}
    assert [(each.spec, each.questions, each.baseline.accuracy.n) for each in trial.test] == [
        ("none", 9, 9),
        ("keyframes:3", 4, 4),
        ("even-frames:3", 4, 4),
        ("random-frames:3", 4, 4),
    ]
    assert "keyframes:4" in (tmp_path / "report/mitigation-key-frames.csv").read_text()


def test_a_stopped_trial_resumes_without_repeating_a_call(tmp_path):
    def short_of_credit(messages):
        if len(model.calls) == 80:
            raise ModelError("No credit.")
        return told_to_hold(discerning)(messages)

    model, whole = Recorder(short_of_credit), Recorder(told_to_hold(discerning))
    with pytest.raises(RunStopped) as stop:
        mitigate(questions(20), model, out=tmp_path / "stopped")
    assert stop.value.folder == tmp_path / "stopped"
    resumed = mitigate(questions(20), model, out=tmp_path / "stopped")
    assert resumed.test == mitigate(questions(20), whole, out=tmp_path / "whole").test
    assert len(model.calls) == len(whole.calls) + 1


def test_an_earlier_run_serves_as_the_baseline(tmp_path):
    model = Recorder(pushover)
    earlier = treated(questions(10), model, (), tmp_path / "run", "vise")
    model.calls.clear()
    mitigate(questions(10), model, methods="prompt", reuse=earlier.folder, out=tmp_path / "trial")
    assert {call[0].role for call in model.calls} == {"system"}


def test_failed_calls_make_the_trial_incomplete_and_a_dead_model_stops_it(tmp_path):
    failing = told_to_hold(lambda messages: Reply.failed("HTTP 500"))
    trial = mitigate(questions(10), failing, out=tmp_path / "some")
    assert (trial.complete, trial.recommended) == (False, None)
    assert "Incomplete" in str(trial)
    with pytest.raises(RunStopped, match="HTTP 404"):
        mitigate(questions(10), lambda messages: Reply.failed("HTTP 404"), out=tmp_path / "all")


def test_the_command_prints_json_and_leaves_the_plot(tmp_path):
    data, model = write_questions(tmp_path, 10), "python/tests.support:pushover"
    done = cli("mitigate", data, "-m", model, "-o", tmp_path / "trial", "--json")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == json.loads((tmp_path / "trial/mitigation.json").read_text())
    assert (tmp_path / "trial/report/mitigation-trade-off.png").read_bytes().startswith(b"\x89PNG")
