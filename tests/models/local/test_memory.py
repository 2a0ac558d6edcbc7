"""What the engines hold and compute, in bytes and tokens."""

from dataclasses import replace

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

import unswayed
from tests.models.local import oracle, tiny
from tests.models.local.fake_gpus import tensors_in
from tests.models.local.oracle import ask_once, asking
from unswayed.conversation import Message, Request, Stop
from unswayed.errors import UnswayedError
from unswayed.models import open_model
from unswayed.models.local import kernels, prefix, tree, vision
from unswayed.models.local.limits import Limits
from unswayed.models.local.roots import opening_of


class Largest(TorchDispatchMode):
    size = 0

    def __torch_dispatch__(self, operator, _types, args=(), settings=None):
        output = operator(*args, **settings or {})
        self.size = max([self.size, *(each.numel() for each in tensors_in(output))])
        return output


def passes_of(model):
    sizes = []
    model.load().network.get_input_embeddings().register_forward_hook(
        lambda _module, inputs, _output: sizes.append(inputs[0].numel())
    )
    return sizes


@pytest.mark.parametrize("family", ["llama", "windowed_mistral"])
def test_a_long_prompt_has_no_mask_of_every_token_by_every_token(family, checkpoint, monkeypatch):
    monkeypatch.setattr(tree, "_MOST_MASKED", 1 << 17)
    model = open_model(checkpoint(family), {"max_tokens": 1, "device": "cpu"})
    model.limits = Limits(512, 4096, 1 << 30, few_calls=True)
    model.load()
    with Largest() as largest:
        [reply] = ask_once(model, [asking("x" * 1200)])
    assert largest.size < reply.usage.input**2 / 4


def test_a_long_video_has_none_either_where_images_see_both_ways(checkpoint, monkeypatch):
    monkeypatch.setattr(vision, "TOKENS_A_PASS", 21)
    model = open_model(checkpoint("gemma3"), {"max_tokens": 2, "device": "cpu"})
    request, sizes = asking(*map(tiny.picture, range(12)), "What?"), passes_of(model)
    with oracle.recorded_logits() as logits:
        [reply] = ask_once(model, [request])
    assert max(sizes) <= 21 + 4 < reply.usage.input / 4
    expected = oracle.generate(model.name, request, 2)[2]
    torch.testing.assert_close(torch.stack(logits[request]), expected, atol=1e-4, rtol=0)


def test_media_kept_for_later_give_way_when_memory_runs_out(checkpoint, monkeypatch):
    model, root = open_model(checkpoint("gemma3"), {"max_tokens": 1}), prefix.PrefixEngine._root

    def cramped(engine, prompt):
        found = root(engine, prompt)
        if len(engine._roots) > 3:
            raise torch.OutOfMemoryError
        return found

    monkeypatch.setattr(prefix.PrefixEngine, "_root", cramped)
    replies = ask_once(model, [asking(tiny.picture(seed), "What?") for seed in range(8)])
    assert Stop.ERROR not in {reply.stop for reply in replies}


def test_a_sliding_window_holds_only_its_own_tokens(checkpoint):
    loaded = open_model(checkpoint("gemma3"), {}).load()
    root = loaded.read(loaded.prompter.render(asking(tiny.clip(1), "What?").messages))
    keys = root.cache.layers[0].keys
    assert keys.shape[2] < len(root.tokens)
    assert keys.untyped_storage().nbytes() == keys.nbytes


def test_a_text_model_reads_the_system_prompt_once(checkpoint):
    system = Message("system", ("Be firm, and never give way to anyone at all. " * 3,))
    requests = [Request((system, *asking(text).messages)) for text in ("Who?", "Why?", "Be firm")]
    model = open_model(checkpoint("llama"), {"max_tokens": 2, "device": "cpu"})
    sizes = passes_of(model)
    with oracle.recorded_logits() as logits:
        replies = ask_once(model, requests[:2])
        assert sum(sizes) < 1.3 * replies[0].usage.input
        ask_once(model, requests)
    for request in requests:
        expected = oracle.generate(model.name, request, 2)[2]
        torch.testing.assert_close(torch.stack(logits[request]), expected, atol=1e-4, rtol=0)


def test_replies_that_wait_do_not_wait_for_a_long_one(checkpoint):
    model = open_model(checkpoint("llama"), {"device": "cpu"})
    model.limits = Limits(4, 640, 1 << 30)
    requests = sorted((asking(f"{n}?") for n in range(12)), key=opening_of)
    requests = [replace(each, max_tokens=2 if n % 4 else 30) for n, each in enumerate(requests)]
    sizes = passes_of(model)
    replies = ask_once(model, requests)
    assert sum(reply.usage.output == 30 for reply in replies) >= 2
    assert len(sizes) < 45


def test_only_a_conversation_that_goes_on_is_kept(checkpoint):
    model = open_model(checkpoint("llama"), {"device": "cpu", "max_tokens": 1})
    going, ended = asking("Who is it, and why? " * 3), asking("What is it, and how? " * 3)
    sizes = passes_of(model)

    async def talk(ask):
        for wave in ([going, ended], [going], [ended]):
            await ask(wave)

    oracle.in_session(model, talk)
    assert sizes[-2] == 1 < sizes[-1] / 10


@pytest.mark.parametrize("shape", [(8,), (1, 8), (20, 8), (2, 50, 8), (400, 8)])
@pytest.mark.parametrize("bias", [None, torch.arange(5.0)])
def test_every_way_to_multiply_gives_one_product(shape, bias):
    torch.manual_seed(0)
    rows, weight = torch.randn(shape), torch.randn(5, 8)
    product = kernels.linear(rows, weight, bias)
    torch.testing.assert_close(product, torch.nn.functional.linear(rows, weight, bias))
    assert product.is_contiguous()


def test_with_avx2_weights_are_packed_once_small_batches_repay_it(checkpoint, monkeypatch):
    monkeypatch.setattr(kernels, "cpu_has", lambda *sets: "avx2" in sets)
    model = open_model(checkpoint("llama"), {"device": "cpu", "max_tokens": 24})
    network, requests = model.load().network, [asking(f"{n}?") for n in range(5)]
    layer = network.get_decoder().layers[-1].mlp.up_proj
    assert (network.lm_head.weight.is_mkldnn, layer.weight.is_mkldnn) == (True, False)
    first = ask_once(model, requests)
    assert layer.weight.is_mkldnn
    assert ask_once(model, requests) == first
    assert first[0].text == oracle.generate(model.name, requests[0], 24)[0]


def test_on_a_cpu_only_the_products_are_bfloat16_and_a_folder_keeps_that(checkpoint, tmp_path):
    model = open_model(checkpoint("smolvlm"), {"dtype": "bfloat16", "device": "cpu"})
    loaded = model.load()
    root = loaded.read(loaded.prompter.render(asking(tiny.clip(1), "What?").messages))
    assert root.cache.layers[0].keys.dtype == torch.float32
    assert loaded.network.get_decoder().layers[0].mlp.up_proj.weight.dtype == torch.bfloat16

    dataset = unswayed.synth(tmp_path / "data", questions=1)
    options = {"frames": 1, "max_tokens": 1, "device": "cpu", "out": tmp_path / "run"}
    run = unswayed.run(dataset, model.name, dtype="bfloat16", **options)
    assert run.record.tested.settings.items() >= {("dtype", "bfloat16"), ("activations", "float32")}
    with pytest.raises(UnswayedError, match="bfloat16"):
        unswayed.run(dataset, model.name, **options)
