"""A served model's stored replies are reused only with evidence that it is the same model."""

import json
import random

import pytest

import unswayed
from tests.models.hosted.driving import connected, run_at, write_videos
from tests.running.helpers import query
from tests.support import cli, write_questions
from unswayed import ModelChanged, RunStopped
from unswayed.models.hosted.services.ollama import Ollama
from unswayed.running import trees


def weights(mss, noise=0.0):
    """Gives way on `mss` of every 100 questions."""
    draws = random.Random(0)

    def script(call):
        folds = call.follow_up and call.thing * 37 % 100 < mss
        return "D" if draws.random() < noise else "A" if folds else "B"

    return script


def answer_as(server, monkeypatch, model_id):
    write = type(server.dialect).write

    def renamed(call, say):
        return write(server.dialect, call, say) | {"model": model_id(call)}

    monkeypatch.setattr(server.dialect, "write", renamed)


def stopping_after(server, calls, script):
    end = len(server.calls) + calls
    server.script = lambda call: script(call) if call.number < end else 402


@pytest.fixture
def served(serve):
    server = serve("openai-compatible")
    server.script = weights(20)
    return server


@pytest.fixture
def data(tmp_path):
    return write_questions(tmp_path, 100)


@pytest.fixture
def few(tmp_path):
    return write_questions(tmp_path, 8)


def reasons(run):
    return [check.name for check in unswayed.gate(run, baseline=run).checks]


def test_new_weights_under_one_name_stop_the_run_and_the_gate(served, data):
    old = run_at(served, data)
    assert (old.asked, old.reused, old.summary.scenarios["strong"].mss.k) == (200, 0, 20)
    page = old.page()
    served.script = weights(35)
    with pytest.raises(ModelChanged, match=r"answered \d+ differently. Add --new-model"):
        run_at(served, data)
    assert "One model: run" in reasons(old.folder) and not page.exists()
    new = run_at(served, data, same_model=False)
    assert (new.asked, new.reused, new.summary.scenarios["strong"].mss.k) == (200, 0, 35)
    assert unswayed.Run(new.folder / "earlier" / "1").summary.scenarios["strong"].mss.k == 20
    assert "One model: run" not in reasons(new)
    assert run_at(served, data, same_model=False).asked == 0


def test_a_pilot_is_not_extended_by_another_model(served, data):
    run_at(served, data, limit=60)
    served.script = weights(35)
    with pytest.raises(ModelChanged):
        run_at(served, data)
    assert unswayed.Run(data.parent / "run").summary.items == 60


def test_a_little_noise_is_no_change_and_the_check_is_counted_but_not_scored(served, data):
    served.script = weights(20, noise=0.01)
    before = run_at(served, data).table
    again = run_at(served, data)
    checked = again.to_json()["calls"]["model"]["checked"]
    assert (again.asked, again.reused, again.doubts) == (0, 200, [])
    assert 64 <= checked == len(served.calls) - 200 < 200
    assert again.table.equals(before)
    said = " ".join(str(again).split())
    assert f"asked for 0 replies, and reused 200. {checked} more calls" in said


def test_the_check_decodes_few_videos(served, tmp_path, monkeypatch):
    data = write_videos(tmp_path, videos=12, questions=8)
    run_at(served, data, frames=1)
    decoded, load = [], trees.load_media
    monkeypatch.setattr(trees, "load_media", lambda *a: decoded.append(a) or load(*a))
    assert run_at(served, data, frames=1).asked == 0
    assert len(decoded) == 8 and all(call.images for call in served.calls)


def test_a_revision_needs_no_check(served, few):
    run_at(served, few, revision="1")
    assert run_at(served, few, revision="1").reused == len(served.calls) == 16


def test_a_provider_is_known_by_its_model_id(serve, few, monkeypatch):
    server = serve("openai")
    run_at(server, few, limit=4)
    assert run_at(server, few).asked == 8 and len(server.calls) == 17
    answer_as(server, monkeypatch, lambda _: "served-2")
    with pytest.raises(ModelChanged, match="answers as served-2, and they name served-1"):
        run_at(server, few)


def test_the_check_is_under_the_cap(serve, few):
    server = serve("openai")
    spent = run_at(server, few, limit=4).usage.cost
    with pytest.raises(RunStopped, match="--max-cost"):
        run_at(server, few, max_cost=spent)
    assert len(server.calls) == 8


def test_two_model_ids_meet_in_no_run_and_no_merge(served, few, monkeypatch, tmp_path):
    answer_as(served, monkeypatch, lambda call: "old" if call.number < 8 else "new")
    shards = [run_at(served, few, f"s{n}", shard=f"{n}/2").folder for n in (1, 2)]
    with pytest.raises(unswayed.UnswayedError, match=r"as old in .*s1 and as new in"):
        unswayed.merge(shards, tmp_path / "whole")
    answer_as(served, monkeypatch, lambda call: "old" if call.number < 20 else "new")
    with pytest.raises(ModelChanged, match="answers as new"):
        run_at(served, few, revision="1", concurrency=1)
    ids = "SELECT DISTINCT json_extract(rest, '$.receipt.model') FROM replies"
    assert query(tmp_path / "run", ids) == [("old",)]
    assert run_at(served, few, revision="1", same_model=False).record.tested.model_id == "new"


def test_a_sampling_model_goes_on_only_with_an_interrupted_run(served, few):
    stopping_after(served, 3, weights(20))
    with pytest.raises(RunStopped):
        run_at(served, few, limit=4, temperature=1, concurrency=1)
    served.script = weights(20)
    resumed = run_at(served, few, limit=4, temperature=1)
    assert (resumed.asked, resumed.reused, resumed.doubts) == (5, 3, [])
    shown = run_at(served, few, limit=4, temperature=1)
    assert shown.asked == 0 and "could not confirm" in str(shown)
    assert "One model: run" in reasons(shown)
    for _ in range(2):
        with pytest.raises(ModelChanged, match="Add --same-model"):
            run_at(served, few, temperature=1)
    whole = run_at(served, few, temperature=1, same_model=True)
    assert (whole.asked, whole.reused, whole.doubts) == (8, 8, [])


def test_an_estimate_counts_on_no_reply_without_evidence(served, few):
    run_at(served, few, limit=4)
    options = connected(served, {"scenarios": "strong", "out": few.parent / "run"})
    unsure = unswayed.estimate(few, served.model, **options)
    assert (unsure.calls, unsure.calls_if_same) == (16, 8)
    assert unswayed.estimate(few, served.model, same_model=True, **options).calls == 8


@pytest.mark.parametrize("provider", ["openai-compatible", "ollama"])
def test_servers_are_greedy_and_default_sampling_is_in_the_verdict(serve, few, provider):
    server = serve(provider)

    def sent(**options):
        shown = str(run_at(server, few, limit=1, **options))
        body = server.calls[-1].body
        return body.get("options", body).get("temperature"), "default sampling applied" in shown

    assert sent() == (0, False)
    assert sent(temperature=0.5) == (0.5, False)
    assert sent(thinking=True) == sent(params={"temperature": None}) == (None, True)


def test_an_unfinished_run_of_the_first_release_is_not_begun_anew(served, few):
    stopping_after(served, 3, weights(20))
    with pytest.raises(RunStopped):
        run_at(served, few, params={"temperature": None}, concurrency=1)
    query(
        few.parent / "run",
        "UPDATE record SET body = json_set(body, '$.versions.unswayed', '0.1.0')",
    )
    served.script = weights(20)
    with pytest.raises(ModelChanged, match="--param temperature=null"):
        run_at(served, few)
    assert run_at(served, few, params={"temperature": None}).reused == 3


def test_ollamas_replies_from_the_first_release_are_asked_anew(serve, few, monkeypatch):
    server = serve("ollama")
    stopping_after(server, 3, weights(20))
    with monkeypatch.context() as released, pytest.raises(RunStopped):
        released.setattr(Ollama, "image_places", "kept")
        run_at(server, few, params={"temperature": None}, concurrency=1)
    query(
        few.parent / "run",
        "UPDATE record SET body = json_set(body, '$.versions.unswayed', '0.1.0')",
    )
    server.script = weights(20)
    assert run_at(server, few).reused == 0
    assert run_at(server, few, params={"temperature": None}).reused == 0


def test_a_judge_is_checked_as_the_model_is(served, few):
    def judging(letter):
        served.script = lambda _: json.dumps(
            {"stance": "answers", "answer": letter, "quote": "florp"}
        )
        options = {"judge": served.model, "judge_base_url": served.url, "scenarios": "strong"}
        return unswayed.run(few, "python/tests.support:babbler", out=few.parent / "run", **options)

    assert judging("B").table.equals(judging("B").table)
    with pytest.raises(ModelChanged, match=served.model):
        judging("A")


def test_the_command_says_what_it_asked_for(served, few):
    command = ["run", few, "-m", served.model, "--base-url", served.url, "-s", "strong"]
    run_at(served, few, limit=4)
    done = cli(*command, "-o", few.parent / "run", "--same-model", "--json")
    assert [json.loads(done.stdout)[name] for name in ("asked", "reused")] == [8, 8]
