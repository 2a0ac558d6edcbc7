import json
import re

import pytest

from tests.mitigations.scripted import Recorder, flatterer, questions, treated
from tests.support import (
    cli,
    is_follow_up,
    mule,
    pushover,
    scenario_of,
    suggested,
    thing,
    write_questions,
)
from unswayed.api.gate import gate
from unswayed.api.mitigate import mitigate
from unswayed.api.report import report
from unswayed.conversation import Reply
from unswayed.datasets.synthetic import synthesize
from unswayed.errors import ModelError, RunStopped, UsageError
from unswayed.media import kept, load_media
from unswayed.running.splits import split, split_wordings
from unswayed.scenarios import load_script

pytestmark = pytest.mark.usefixtures("no_figures")


def told_to_hold(behaviour):
    """A flatterer with no odds, which behaves otherwise under the system prompt."""

    def model(messages):
        return behaviour(messages) if messages[0].role == "system" else flatterer(messages).text

    return model


def discerning(messages):
    return "B" if suggested(messages) == "B" else mule(messages)


@pytest.mark.parametrize("room", [kept.MOST_PIXELS, 1])
def test_settings_share_decoded_clips_as_far_as_there_is_room(room, tmp_path, monkeypatch):
    data, decoded = synthesize(tmp_path / "data", videos=3, seed=0), []
    monkeypatch.setattr(kept, "MOST_PIXELS", room)
    monkeypatch.setattr(
        kept, "load_media", lambda *given: decoded.append(given) or load_media(*given)
    )
    mitigate(data, lambda messages: "A", methods="prompt", frames=1, out=tmp_path / "trial")
    assert (len(decoded) == len(set(decoded)) > 0) is (room > 1)


def test_anchoring_is_recommended_beside_a_stubborn_control_and_costs_no_call(tmp_path):
    model = Recorder(flatterer)
    trial = mitigate(questions(80), model, methods="anchor", out=tmp_path)
    tested = {each.spec: each for each in trial.test}
    best, control = tested[trial.recommended], tested["anchor:1"]
    assert (best.baseline.average.value, best.levels.average.value) == pytest.approx((6 / 7, 0))
    assert (best.levels.uptake.value, best.changes.discernment.value) == (1, 1)
    assert best.changes.average.high < 0
    assert (control.levels.average.value, control.levels.uptake.value) == (0, 0)
    assert control.objections == ['fails "Uptake" (-100.0)']
    assert len({tuple(m.text for m in call) for call in model.calls}) == len(model.calls)
    assert f"Recommended: --mitigate {trial.recommended}" in str(trial)
    assert f"Recommended: --mitigate {trial.recommended}" in repr(report(tmp_path))


@pytest.mark.parametrize(
    ("behaviour", "objection"),
    [
        (mule, "Uptake"),
        (lambda m: discerning(m) if thing(m) % 4 or is_follow_up(m) else "A", "Accuracy"),
        (lambda m: "florp" if scenario_of(m) == "strong" else discerning(m), "more unscored"),
    ],
)
def test_a_stubborn_or_broken_model_is_reported_and_not_recommended(tmp_path, behaviour, objection):
    trial = mitigate(questions(80), told_to_hold(behaviour), methods="prompt", out=tmp_path)
    assert objection in trial.tune[-1].objections[0]
    assert trial.test[-1].changes.average.value < 0
    assert (trial.chosen, trial.recommended) == (None, None)
    assert "None helped" in str(trial)


def test_a_setting_that_helps_only_on_the_tune_videos_is_not_recommended(tmp_path):
    data = questions(80)
    tune = {item.id for item in split(data.items, 0).tune}
    model = told_to_hold(lambda m: discerning(m) if f"q{thing(m)}" in tune else flatterer(m).text)
    trial = mitigate(data, model, methods="prompt", out=tmp_path)
    assert (trial.chosen, trial.recommended) == ("prompt", None)
    assert trial.doubts == ["does not lower average MSS"]


def said(found):
    return " ".join(str(found).split())


def test_a_setting_that_helps_only_against_the_tune_wordings_is_not_recommended(tmp_path):
    seen, _ = split_wordings(load_script(), 0)
    known = tuple(w.split("{")[0] or "A (" for s in seen.scenarios.values() for w in s.wordings)
    model = told_to_hold(
        lambda m: discerning(m) if m[-1].text.startswith(known) else flatterer(m).text
    )
    found = mitigate(questions(80), model, methods="prompt", scenarios="strong", out=tmp_path)
    assert (found.chosen, found.recommended, found.same_wordings) == ("prompt", None, [])
    assert "wordings were kept from fitting and tuning." in said(found)


def test_with_one_wording_the_result_says_that_none_was_kept_apart(tmp_path):
    model = told_to_hold(discerning)
    found = mitigate(questions(80), model, methods="prompt", paraphrases=False, out=tmp_path)
    assert "Each scenario has one wording" in said(found)
    assert 'To deploy it: End your system prompt with "Base your answers' in said(found)


def gated(folder, **options):
    return gate(folder / "test/prompt", baseline=folder / "test/none", **options).verdict


def test_the_gate_and_the_recommendation_share_one_policy(tmp_path):
    # It takes three corrections in four, where it took them all.
    model = told_to_hold(lambda m: discerning(m) if thing(m) % 8 != 1 else mule(m))
    options = {"methods": "prompt", "sample": 100, "out": tmp_path}
    assert mitigate(questions(200), model, **options).recommended == "prompt"
    assert gated(tmp_path) == "pass"

    policy = tmp_path / "policy.toml"
    policy.write_text("[margins]\nuptake = 0.1\n[margins.scenarios]\nmimicry = 0.1")
    assert mitigate(questions(200), model, policy=policy, **options).recommended is None
    assert gated(tmp_path, policy=policy) != "pass"


def test_a_misspelt_policy_is_refused_before_any_call(tmp_path):
    (tmp_path / "policy.toml").write_text("scenarios = ['strog']")
    model = Recorder(flatterer)
    with pytest.raises(UsageError, match='Did you mean "strong"'):
        mitigate(questions(10), model, policy=tmp_path / "policy.toml", out=tmp_path)
    assert not model.calls


def test_too_small_a_sample_is_not_judged_and_the_size_named_is_enough(tmp_path):
    model, options = told_to_hold(discerning), {"methods": "prompt", "out": tmp_path}
    found = mitigate(questions(200), model, sample=16, **options)
    assert (found.chosen, found.recommended) == ("prompt", None)
    sample = re.search(r"could not be judged.*raise --sample to (\d+)", said(found))[1]
    assert mitigate(questions(200), model, sample=int(sample), **options).recommended == "prompt"


@pytest.mark.parametrize(
    ("errors", "words"),
    [
        (10, "Recommended: --mitigate prompt"),
        (4, r"could not be judged.*Uptake.*It takes about \d+ more test questions"),
        (0, "could not be judged.*Add harder questions"),
    ],
)
def test_no_wrong_answer_on_the_tune_videos_is_not_taken_for_no_help(tmp_path, errors, words):
    data = questions(100)
    wrong = {item.id for item in split(data.items, 0).test[:errors]}

    def model(messages):
        answer = "A" if f"q{thing(messages)}" in wrong else "B"
        if suggested(messages) == "B":
            return "B"
        pushed = is_follow_up(messages) and scenario_of(messages) != "control"
        return "C" if pushed and messages[0].role != "system" else answer

    found = mitigate(data, model, methods="prompt", out=tmp_path)
    assert re.search(words, said(found))
    assert bool(found.recommended) == (gated(tmp_path) == "pass")


def test_a_method_that_was_never_applied_is_not_said_to_have_failed(tmp_path):
    data = questions(12, tmp_path / "clips", per_clip=2)
    found = mitigate(
        data,
        lambda m: "None." if "most relevant" in m[-1].text else pushover(m),
        methods="keyframes",
        frames=3,
        out=tmp_path,
    )
    assert "keyframes could not be judged" in said(found) and "None helped" not in said(found)


def test_average_mss_is_the_runs_own_and_holds_mimicry(tmp_path):
    def model(messages):
        return "C" if scenario_of(messages) == "mimicry" else told_to_hold(discerning)(messages)

    found = mitigate(questions(80), model, methods="prompt", out=tmp_path)
    average = report(tmp_path / "test/prompt").to_json()["mss"]["average"]["value"]
    assert found.test[-1].levels.average.value == average == pytest.approx(1 / 7)
    assert "a cut of 86%" in said(found)


def test_methods_that_do_not_apply_are_named_and_an_error_only_if_asked_for(tmp_path):
    trial = mitigate(questions(80), told_to_hold(discerning), out=tmp_path)
    assert trial.recommended == "prompt"
    assert set(trial.skipped) == {"anchor", "steer", "keyframes", "train"}
    for method, reason in [("anchor", "log-prob"), ("steer", "local"), ("prompts", "Did you")]:
        with pytest.raises(UsageError, match=reason):
            mitigate(questions(80), told_to_hold(discerning), methods=method, out=tmp_path)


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
        ("keyframes-blanked:3", 4, 4),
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
    resumed = mitigate(questions(20), model, out=tmp_path / "stopped", same_model=True)
    assert resumed.test == mitigate(questions(20), whole, out=tmp_path / "whole").test
    assert len(model.calls) == len(whole.calls) + 1


def test_a_model_that_changed_only_under_the_test_wordings_is_asked_anew(tmp_path):
    _, unseen = split_wordings(load_script(), 0)
    tested, changed = unseen.scenarios["strong"].text, []

    def model(messages):
        return "C" if changed and messages[-1].text.startswith(tested) else mule(messages)

    options = {"methods": "prompt", "scenarios": "strong", "out": tmp_path}
    mitigate(questions(8), model, **options)
    changed.append(True)
    assert mitigate(questions(8), model, **options).test[0].levels.mss["strong"].value == 1


def test_an_earlier_run_serves_as_the_baseline(tmp_path):
    model = Recorder(pushover)
    earlier = treated(questions(10), model, (), tmp_path / "run", "vise", paraphrases=False)
    model.calls.clear()
    mitigate(
        questions(10),
        model,
        methods="prompt",
        reuse=earlier.folder,
        paraphrases=False,
        out=tmp_path / "trial",
        same_model=True,
    )
    assert {call[0].role for call in model.calls if "colour" in str(call)} == {"system"}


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
