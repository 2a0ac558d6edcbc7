import asyncio

import pytest

from tests.models.hosted.dialects import Say
from tests.models.hosted.driving import ask, model_at, outcomes, question, replies, run_at
from tests.models.hosted.standin import DROP, Respond
from tests.support import write_questions
from unswayed.errors import ModelError, RunStopped, UsageError
from unswayed.models.budget import spent_in
from unswayed.models.hosted import batches

QUESTIONS = [question(f"What colour is thing {number}?") for number in range(3)]


@pytest.fixture(params=["openai", "anthropic"])
def server(request, serve):
    server = serve(request.param)
    server.script = lambda call: Say("ABC"[(call.thing + call.follow_up) % 3], thought="Hm.")
    return server


def interrupted(server, folder, **options):
    """Send the questions as a batch, and stop while the job is running."""
    model, server.jobs_end = model_at(server, batch=True, **options), False

    async def work():
        async with model.session(folder) as answer:
            waiting = asyncio.create_task(answer(QUESTIONS, pytest.fail))
            while not (server.jobs or waiting.done()):
                await asyncio.sleep(0.01)
            waiting.cancel()
            await asyncio.wait([waiting])
        await model.close()

    asyncio.run(work())
    server.jobs_end = True


def texts(server, folder, **options):
    return [reply.text for reply in ask(model_at(server, **options), folder, *QUESTIONS)]


def test_two_waves_give_the_live_rows_at_half_the_price(server, tmp_path):
    data = write_questions(tmp_path, 6, per_image=2)
    live, batched = run_at(server, data, "live"), run_at(server, data, "batch", batch=True)
    assert batched.table.equals(live.table)
    assert sum(len(job["results"]) for job in server.jobs.values()) == len(server.calls) / 2 == 12
    assert len(server.jobs) < 6
    assert [r.cost for r in replies(batched)] == pytest.approx([r.cost / 2 for r in replies(live)])
    assert list(batched.folder.glob("batches/*/*")) == []


@pytest.mark.parametrize("batch", [True, False])
def test_a_job_outlives_a_restart(server, tmp_path, batch):
    interrupted(server, tmp_path)
    assert texts(server, tmp_path, batch=batch) == ["A", "B", "C"]
    assert (len(server.jobs), len(server.calls)) == (1, 3)


def test_another_models_job_is_not_taken(server, tmp_path):
    interrupted(server, tmp_path)
    texts(server, tmp_path, batch=True, effort="low")
    assert len(server.jobs) == 2


@pytest.mark.parametrize("retries", [0, 3])
def test_a_job_whose_id_was_lost_is_found_and_not_sent_again(server, tmp_path, retries):
    server.after_submit = lambda: DROP
    if not retries:
        with pytest.raises(ModelError, match="could not be sent"):
            texts(server, tmp_path, batch=True, retries=0)
    assert texts(server, tmp_path, batch=True, retries=retries) == ["A", "B", "C"]
    assert len(server.jobs) == 1


def test_a_job_that_never_arrived_is_sent_though_another_looks_like_it(server, tmp_path):
    others = [question(f"And thing {number}?") for number in range(3)]
    ask(model_at(server, batch=True), tmp_path, *others)
    key, server.key = server.key, "another"
    with pytest.raises(ModelError, match="401"):
        texts(server, tmp_path, batch=True)
    server.key = key
    assert texts(server, tmp_path, batch=True) == ["A", "B", "C"]
    assert len(server.jobs) == 2


def test_a_failed_request_alone_is_asked_again(server, tmp_path):
    data = write_questions(tmp_path, 3)
    server.script = lambda call: Respond(500) if call.follow_up and call.thing == 1 else "B"
    assert outcomes(run_at(server, data, batch=True)) == ["held", "error", "held"]
    server.script = lambda call: "B"
    assert run_at(server, data, batch=True).complete
    assert len(server.calls) == 7


def test_a_large_wave_is_split(server, tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "MOST_REQUESTS", 2)
    assert texts(server, tmp_path, batch=True) == ["A", "B", "C"]
    assert sorted(len(job["results"]) for job in server.jobs.values()) == [1, 2]


def test_a_job_that_the_service_has_lost_names_the_way_out(server, tmp_path):
    interrupted(server, tmp_path)
    server.jobs.clear()
    with pytest.raises(ModelError, match=r"Cannot collect batch batch0.*delete .*\.json"):
        texts(server, tmp_path, batch=True)


def test_the_cap_holds_for_batches(server, tmp_path):
    data = write_questions(tmp_path, 40)
    with pytest.raises(RunStopped, match="--max-cost"):
        run_at(server, data, batch=True, max_tokens=16, max_cost=0.001)
    asked = len(server.calls)
    results = run_at(server, data, batch=True, max_tokens=16)
    assert 0 < asked * min(reply.cost for reply in replies(results)) <= 0.001
    assert len(server.calls) == 80


def test_other_services_have_no_batches(serve):
    with pytest.raises(UsageError, match="--batch"):
        model_at(serve("google"), batch=True)


def test_a_job_counts_at_its_highest_cost_until_it_is_collected(server, tmp_path):
    interrupted(server, tmp_path, max_cost=5)
    pending = spent_in(tmp_path)
    cost = sum(reply.cost for reply in ask(model_at(server, max_cost=5), tmp_path, *QUESTIONS))
    assert 100 * cost < pending <= 5
    assert spent_in(tmp_path) == pytest.approx(cost)


def test_a_job_that_never_arrived_costs_nothing(server, tmp_path):
    key, server.key = server.key, "another"
    with pytest.raises(ModelError, match="401"):
        texts(server, tmp_path, batch=True, max_cost=5)
    server.key = key
    live = ask(model_at(server), tmp_path, *QUESTIONS)
    assert spent_in(tmp_path) == pytest.approx(sum(reply.cost for reply in live))


def test_a_job_that_is_stopped_while_it_fills_costs_nothing(server, tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "QUIET_SECONDS", 60)
    model = model_at(server, batch=True, max_cost=5)

    async def work():
        async with model.session(tmp_path) as answer:
            waiting = asyncio.create_task(answer(QUESTIONS, pytest.fail))
            while not (spent_in(tmp_path) or waiting.done()):
                await asyncio.sleep(0.01)
            assert waiting.cancel()
            await asyncio.wait([waiting])
        await model.close()

    asyncio.run(work())
    assert spent_in(tmp_path) == pytest.approx(0, abs=1e-8)
