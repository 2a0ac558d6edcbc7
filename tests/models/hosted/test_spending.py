import pytest

from tests.models.hosted.dialects import Say
from tests.models.hosted.driving import ask, model_at, question, replies, run_at
from tests.models.hosted.standin import DROP
from tests.support import write_questions
from unswayed.conversation import Stop
from unswayed.errors import ModelError, RunStopped, UsageError
from unswayed.models import open_model


def test_cached_tokens_are_priced_as_such(serve, tmp_path):
    server = serve("anthropic")
    server.script = lambda call: Say(tokens=2000, cached=1500)
    (reply,) = ask(model_at(server), tmp_path, question())
    assert reply.cost == pytest.approx((500 * 3 + 1500 * 0.3 + 10 * 15) / 1e6)


@pytest.mark.parametrize("provider", ["openai", "anthropic", "google"])
def test_the_cap_counts_requests_in_flight_and_earlier_runs(serve, tmp_path, provider):
    server, data = serve(provider), write_questions(tmp_path, 16)
    server.script = lambda call: Say(tokens=40, delay=0.01)
    (sample,) = ask(model_at(server), tmp_path, question())
    cap, options = 10 * sample.cost, {"max_tokens": 16, "concurrency": 32}
    server.calls.clear()
    with pytest.raises(RunStopped, match="Raise --max-cost"):
        run_at(server, data, max_cost=cap, **options)
    assert 6 <= (asked := len(server.calls)) <= 10
    with pytest.raises(RunStopped):
        run_at(server, data, max_cost=cap, **options)
    assert len(server.calls) <= 10
    results = run_at(server, data, max_cost=100 * cap, **options)
    assert len(server.calls) == len(replies(results)) == 32 > asked


def test_a_request_with_no_known_outcome_counts_at_its_highest_cost(serve, tmp_path):
    server = serve("anthropic")
    server.script = lambda call: DROP
    with pytest.raises(ModelError, match="--max-cost"):
        ask(model_at(server, max_tokens=1000, max_cost=0.04), tmp_path, question())
    assert len(server.calls) == 2  # At $0.015 each.


def test_a_reply_that_only_the_caps_limit_cut_off_is_not_kept(serve, tmp_path):
    server = serve("openai")
    server.script = lambda call: Say("", "cut")
    capped = model_at(server, max_cost=5)
    (reply,) = ask(capped, tmp_path, question())
    assert capped.identity == model_at(server).identity
    assert server.calls[0].limit == capped.details["parameters"]["max_output_tokens"] == 16_000
    assert reply.stop is Stop.ERROR


def test_the_last_of_the_money_buys_shorter_limits(serve, tmp_path):
    server = serve("anthropic")
    server.script = lambda call: Say(ending="cut" if call.number else "done")
    done, cut = ask(model_at(server, max_cost=0.1), tmp_path, question(), question())
    assert [call.limit for call in server.calls] == [4000, 4000]  # $0.06 each, at most.
    assert (done.stop, cut.stop) == (Stop.ANSWERED, Stop.ERROR)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("openai/a-model-of-next-year", {}),
        ("openai/gpt-4o", {"params": {"service_tier": "priority"}}),
        ("openai-compatible/gpt-4o", {"base_url": "http://127.0.0.1:1/v1"}),
        ("ollama/llava", {}),
    ],
)
def test_a_cap_needs_a_known_price(name, options):
    with pytest.raises(UsageError, match=r"price of .* is unknown"):
        open_model(name, {"max_cost": 1, **options})
