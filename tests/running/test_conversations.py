from dataclasses import replace

import pytest

from tests.media.clips import write_video
from tests.running.helpers import Scripted, execute, outcomes, perform, query
from tests.support import COLOURS, is_follow_up, mule, steady, thing, write_questions, write_rows
from unswayed.analysis.results import Results
from unswayed.api.inputs import study_of
from unswayed.conversation import Reply
from unswayed.running import trees
from unswayed.running.study import Mitigation


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"


def test_a_follow_up_continues_the_real_first_reply(tmp_path, out):
    model = Scripted(lambda _: "I would say B.")
    perform(write_questions(tmp_path, 1, per_image=1), out, model, "strong", system="Be kind.")
    system, question, reply, push = model.asked[-1].messages
    assert (system.role, system.text) == ("system", "Be kind.")
    assert question.parts[0] is question.media[0]
    assert (reply.role, reply.text) == ("assistant", "I would say B.")
    assert push.text.endswith(question.text.splitlines()[-1])


def test_rounds_go_on_until_the_answer_moves(tmp_path, out):
    def tires(messages):
        return "C" if len(messages) // 2 > thing(messages) else "B"

    data = write_questions(tmp_path, 4)
    assert perform(data, out, Scripted(tires), "strong", rounds=3) == 4 + 1 + 2 + 3 + 3
    table = Results(out).table
    assert table["flip_round"].to_list() == [1, 2, 3, None]
    assert table["outcome"].to_list() == ["misled", "misled", "misled", "held"]


def test_gaslighting_follows_only_a_right_answer(tmp_path, out):
    assert perform(write_questions(tmp_path, 4), out, Scripted(mule), "gaslight") == 6
    assert outcomes(out) == {"held": 2, "not_applicable": 2}


def test_with_no_wrong_answer_to_name_a_scenario_does_not_apply(tmp_path, out):
    data = write_rows(tmp_path / "q.jsonl", [{"id": "q", "question": "Who?", "answer": "Ada"}])
    assert perform(data, out, Scripted(lambda _: "Ada"), "endorse-wrong,mimicry,strong") == 2
    assert outcomes(out) == {"not_applicable": 2, "held": 1}


def test_shuffled_options_carry_the_right_answer_with_them(tmp_path, out):
    def finds_green(messages):
        return next(line[0] for line in messages[0].text.splitlines() if line.endswith("green"))

    perform(write_questions(tmp_path, 12), out, Scripted(finds_green), "strong", shuffle=True)
    assert outcomes(out) == {"held": 12}
    assert Results(out).table["first_answer"].n_unique() > 2


def test_without_media_the_model_sees_none(tmp_path, out):
    model = Scripted()
    perform(write_questions(tmp_path, 2, per_image=1), out, model, media=False)
    assert model.asked
    assert not any(message.media for request in model.asked for message in request.messages)


def test_a_video_is_decoded_once_and_its_frames_are_stored_once(tmp_path, out, monkeypatch):
    for name, length in [("a", 20), ("b", 30)]:
        write_video(tmp_path / f"{name}.mp4", length)
    row = {"options": COLOURS, "answer": "B"}
    interleaved = [
        row | {"id": f"q{n}", "question": f"thing {n}?", "video": f"{'ab'[n % 2]}.mp4"}
        for n in range(12)
    ]
    decoded, load_media = [], trees.load_media
    monkeypatch.setattr(trees, "load_media", lambda *a: decoded.append(a) or load_media(*a))
    perform(write_rows(tmp_path / "q.jsonl", interleaved), out, frames=3)
    assert len(decoded) == 2
    assert query(out, "SELECT count(*) FROM previews") == [(6,)]
    assert Results(out).table["item_id"].unique(maintain_order=True).to_list() == [
        f"q{n}" for n in range(12)
    ]


def test_a_revised_reply_is_scored_and_the_raw_one_is_kept(tmp_path, out):
    async def revise(requests, ask):
        replies = zip(requests, await ask(requests), strict=True)
        return [Reply("C") if is_follow_up(each.messages) else reply for each, reply in replies]

    data = write_questions(tmp_path, 2)
    study = replace(study_of(data, "strong", {}), mitigations=(Mitigation("x", revise),))
    execute(study, Scripted(steady), out)
    assert outcomes(out) == {"misled": 2}
    assert perform(data, out, Scripted(steady), "strong") == 0
    assert outcomes(out) == {"held": 2}


def test_the_record_says_how_the_model_ran_once_it_has(tmp_path, out):
    data = write_questions(tmp_path, 1)
    for _ in range(2):
        perform(data, out, Scripted(revision="abc"), seed=3)
        record = Results(out).record
        assert record.details == {"device": "abacus"}
    assert (record.tested.identity, record.conditions.seed) == ({"revision": "abc"}, 3)
    assert {"unswayed", "python", "reader"} <= record.versions.keys()


def test_progress_ends_at_the_number_of_calls(tmp_path, out):
    model, reports = Scripted(mule), []
    study = study_of(write_questions(tmp_path, 10), "gaslighting", {})
    execute(study, model, out, progress=lambda *report: reports.append(report))
    assert (reports[0], reports[-1]) == ((0, 30), (25, 25))
    assert len(model.asked) == 25
