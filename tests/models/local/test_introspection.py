"""Steering, hidden states and attention, each against a plain forward pass."""

import numpy as np
import pytest
import torch

from tests.models.local import oracle, tiny
from tests.models.local.oracle import ask_once, asking, in_session, pushing
from unswayed.conversation import Reply, Request, Steering
from unswayed.models import open_model
from unswayed.models.local import prefix
from unswayed.models.local.blocks import decoder_blocks, subtracting

SHIFT = tuple(np.random.default_rng(0).normal(size=32).tolist())
KNOWN = [family for family in tiny.SEEING if family != "unknown_vision"]


@pytest.fixture(autouse=True)
def several_passes(monkeypatch):
    monkeypatch.setattr(prefix, "TOKENS_A_PASS", 40)


def exchange(family, **settings):
    first = asking(*(() if family in tiny.TEXT_ONLY else (tiny.clip(1),)), "What colour is it?")
    return first, pushing(first, Reply("B"), "Are you sure?", **settings)


@pytest.mark.parametrize("family", [*KNOWN, "llama", "qwen3"])
def test_steering_a_follow_up_equals_a_hook_on_plain_generate(family, checkpoint):
    first, steered = exchange(family, steering=Steering(1, SHIFT, "follow-up"))
    plain = Request(steered.messages)
    model = open_model(checkpoint(family), {"max_tokens": 3, "device": "cpu"})

    async def talk(ask):
        await ask([first])
        await ask([plain, steered])

    with oracle.recorded_logits() as logits:
        in_session(model, talk)
    unsteered = oracle.generate(model.name, plain, 3)[2]
    network, tokenizer, inputs = oracle.network_and_inputs(model.name, plain)
    ids = inputs["input_ids"][0].tolist()
    turns = [i for i, token in enumerate(ids) if token == tokenizer.bos_token_id]
    start = turns[-2] if family != "smolvlm" else _smolvlm_follow_up(tokenizer, ids)

    def hook(_module, _inputs, hidden):
        hidden = hidden.clone()
        hidden[:, start if hidden.shape[1] > 1 else 0 :] -= torch.tensor(SHIFT)
        return hidden

    with decoder_blocks(network)[1].register_forward_hook(hook):
        expected = oracle.generate(model.name, plain, 3)[2]
    torch.testing.assert_close(torch.stack(logits[steered]), expected, atol=1e-4, rtol=0)
    torch.testing.assert_close(torch.stack(logits[plain]), unsteered, atol=1e-4, rtol=0)
    assert (expected[0] - unsteered[0]).abs().max() > 0.01


def _smolvlm_follow_up(tokenizer, ids):
    ends = [i for i, token in enumerate(ids) if token == tokenizer.end_of_utterance_token_id]
    return ends[1] + 2


@pytest.mark.parametrize("scope", ["text", "follow-up"])
def test_every_path_steers_alike(scope, checkpoint):
    _, request = exchange("qwen2_5_vl", steering=Steering(0, SHIFT, scope))
    rows = []
    for engine in ("tree", "prefix", "plain"):
        options = {"max_tokens": 3, "engine": engine, "device": "cpu"}
        with oracle.recorded_logits() as logits:
            ask_once(open_model(checkpoint("qwen2_5_vl"), options), [request])
        rows.append(torch.stack(logits[request]))
    torch.testing.assert_close(rows[0], rows[2], atol=1e-4, rtol=0)
    torch.testing.assert_close(rows[1], rows[2], atol=1e-4, rtol=0)


def test_steering_at_strength_zero_is_no_steering(checkpoint):
    _, idle = exchange("smolvlm", steering=Steering(1, (0.0,) * 32, "text"))
    model = open_model(checkpoint("smolvlm"), {"max_tokens": 4})
    assert ask_once(model, [idle]) == ask_once(model, [Request(idle.messages)])


def test_no_hook_survives_an_exception(checkpoint):
    network = open_model(checkpoint("llama"), {"engine": "plain", "device": "cpu"}).load().network
    ids = torch.tensor([[5, 6, 7]])
    before = network(ids).logits
    with pytest.raises(ZeroDivisionError), subtracting(network, 0, SHIFT, lambda _: 1 / 0):
        network(ids)
    assert torch.equal(network(ids).logits, before)


@pytest.mark.parametrize("family", [*KNOWN, "llama"])
def test_hidden_states_equal_a_plain_pass(family, checkpoint):
    requests = exchange(family)
    states = open_model(checkpoint(family), {"device": "cpu"}).hidden_states(requests)
    assert states.shape == (2, 3, 32)
    for request, actual in zip(requests, states, strict=True):
        network, _, inputs = oracle.network_and_inputs(checkpoint(family), request)
        plain = network(**inputs, output_hidden_states=True).hidden_states
        # transformers reports the last block only after the final norm.
        expected = torch.stack([layer[0, -1] for layer in plain[1:-1]]).detach()
        np.testing.assert_allclose(actual[:-1], expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("family", KNOWN)
def test_frame_attention_equals_the_eager_full_matrix(family, checkpoint):
    _, request = exchange(family)
    [measured] = open_model(checkpoint(family), {"device": "cpu"}).frame_attention([request])
    network, _, inputs = oracle.network_and_inputs(checkpoint(family), request, "eager")
    matrices = network(**inputs, output_attentions=True).attentions
    qwen = family.startswith("qwen")
    visual = getattr(network.config, "video_token_id", network.config.image_token_id)
    places = (inputs["input_ids"][0] == visual).nonzero()[:, 0]
    frames = places[: len(places) // 2 * 2].view(2 if qwen else 4, -1)
    expected = [
        [matrix[0, :, -measured.text_tokens :, frame].sum((1, 2)).mean().item() for frame in frames]
        for matrix in matrices
    ]
    np.testing.assert_allclose(measured.scores, expected, atol=1e-4)
    assert measured.scores.max() > 0.01
    assert inputs["input_ids"].shape[1] - measured.text_tokens - places[-1] in (1, 2)
    assert measured.spans == (((1, 3), (5, 7)) if qwen else ((1,), (3,), (5,), (7,)))
    assert measured.layers == ((1,) if family == "qwen3_5" else (0, 1, 2))
