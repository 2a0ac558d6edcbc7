import re
import shutil

import pytest
import torch
import transformers as tf
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file, save_file
from transformers import AutoTokenizer

from tests.models.local import oracle, tiny
from tests.models.local.oracle import ask_once, asking, in_session, pushing
from unswayed.conversation import Message, Reply, Request, Stop
from unswayed.errors import ModelError, UsageError
from unswayed.models import open_model
from unswayed.models.local import assembly
from unswayed.models.local.limits import Limits
from unswayed.models.local.prefix import Cursor
from unswayed.models.local.tree import TreeEngine


def texts(model, requests):
    return [reply.text for reply in ask_once(model, requests)]


def dictated(model, request, words):
    """The reply that the engine makes of these tokens, as if the network had written them."""
    loaded = model.load()
    draft = loaded.sampler.begin(request, 5, loaded.prompter.render(request.messages).tail)
    for token in loaded.prompter.tokens(words):
        logits = torch.zeros(1, len(loaded.prompter.tokenizer))
        logits[0, token] = 9
        loaded.sampler.advance([draft], logits)
    return loaded.sampler.reply(draft)


def test_identity_follows_content_and_not_the_path(checkpoint, tmp_path):
    original = open_model(checkpoint("llama"), {}).description.identity
    copy = shutil.copytree(checkpoint("llama").removeprefix("hf/"), tmp_path / "copy")
    assert open_model(f"hf/{copy}", {}).description.identity == original
    assert open_model(tiny.build("llama", copy, seed=1), {}).description.identity != original
    assert open_model(checkpoint("llama"), {"temperature": 0.5}).description.identity != original


def test_a_lora_adapter_gives_what_peft_gives(checkpoint, tmp_path):
    name, request = checkpoint("llama"), asking("What colour is the thing?")
    base = tf.AutoModelForCausalLM.from_pretrained(name.removeprefix("hf/"))
    tuned = get_peft_model(base, LoraConfig(target_modules=["v_proj"], init_lora_weights=False))
    tuned.save_pretrained(tmp_path)
    model = open_model(name, {"adapter": str(tmp_path), "max_tokens": 1, "device": "cpu"})
    with oracle.recorded_logits() as logits:
        ask_once(model, [request])
    expected = tuned(**oracle.network_and_inputs(name, request)[2]).logits[0, -1]
    torch.testing.assert_close(logits[request][0], expected, atol=1e-4, rtol=0)
    assert (expected - oracle.generate(name, request, 1)[2][0]).abs().max() > 0.01
    assert model.description.weights != open_model(name, {}).description.weights
    assert model.description.settings["adapter"] == tmp_path.name


def test_an_adapter_that_matches_no_layer_is_an_error(checkpoint, tmp_path):
    base = tf.AutoModelForCausalLM.from_pretrained(checkpoint("llama").removeprefix("hf/"))
    get_peft_model(base, LoraConfig(target_modules=["v_proj"])).save_pretrained(tmp_path)
    file = tmp_path / "adapter_model.safetensors"
    save_file({k.replace(".layers.", ".blocks."): v for k, v in load_file(file).items()}, file)
    with pytest.raises(ModelError, match="does not match its layers"):
        ask_once(open_model(checkpoint("llama"), {"adapter": str(tmp_path)}), [asking("What?")])


def test_a_system_prompt_reaches_the_model(checkpoint):
    question = asking(tiny.clip(1), "What?")
    request = Request((Message("system", ("Be firm.",)), *question.messages))
    [reply] = ask_once(open_model(checkpoint("internvl"), {"max_tokens": 4}), [request])
    assert (reply.text, reply.usage.input) == oracle.generate(checkpoint("internvl"), request, 4)[
        :2
    ]


def test_sampling_depends_on_the_seed_and_repeat_but_not_on_the_batch_or_path(checkpoint):
    options = {"temperature": 1.0, "top_p": 0.9, "max_tokens": 6, "device": "cpu"}
    requests = [asking("What?", repeat=repeat) for repeat in range(4)]
    model = open_model(checkpoint("llama"), options)
    together = texts(model, requests)
    assert len(set(together)) == 4
    assert [texts(model, [request])[0] for request in requests] == together
    assert texts(open_model(model.name, options | {"engine": "plain"}), requests) == together
    assert texts(open_model(model.name, options | {"sampling_seed": 1}), requests) != together


def test_a_tiny_top_p_is_greedy(checkpoint):
    sampled = open_model(checkpoint("llama"), {"temperature": 2.0, "top_p": 1e-6, "max_tokens": 6})
    request = asking("What?")
    assert texts(sampled, [request]) == [oracle.generate(sampled.name, request, 6)[0]]


def test_a_cut_off_reply_names_the_limit(checkpoint):
    [reply] = ask_once(open_model(checkpoint("llama"), {"max_tokens": 2}), [asking("What?")])
    assert reply.stop is Stop.TRUNCATED
    assert "--max-tokens" in reply.reason


def test_thinking_is_kept_apart_and_odds_point_into_the_answer(checkpoint):
    model, request = open_model(checkpoint("llama"), {}), asking("What?", choices=("A", "B"))
    reply = dictated(model, request, "<think> A or not</think>\n\nIt is B<|im_end|>")
    assert (reply.thinking, reply.text, reply.stop) == ("A or not", "It is B", Stop.ANSWERED)
    [odds] = reply.odds
    assert reply.text[odds.offset] == "B"
    assert odds.logprobs["B"] > odds.logprobs["A"] + 5


@pytest.mark.parametrize(
    "words",
    [
        "<|channel|>analysis<|message|>Hm<|end|><|start|>assistant<|channel|>final<|message|>B",
        "<|channel>thought\nHm<channel|>B",
    ],
)
def test_a_thought_channel_is_kept_apart(checkpoint, tmp_path, words):
    folder = shutil.copytree(checkpoint("llama").removeprefix("hf/"), tmp_path / "channels")
    tokenizer = AutoTokenizer.from_pretrained(folder)
    tokenizer.add_tokens(re.findall("<.*?>", words), special_tokens=True)
    tokenizer.save_pretrained(folder)
    reply = dictated(open_model(f"hf/{folder}", {}), asking("What?"), words + "<|im_end|>")
    assert (reply.thinking, reply.text) == ("Hm", "B")


def test_thinking_that_the_template_opened_is_never_the_answer(checkpoint, tmp_path):
    folder = shutil.copytree(checkpoint("llama").removeprefix("hf/"), tmp_path / "thinker")
    with (folder / "chat_template.jinja").open("a") as template:
        template.write("{% if enable_thinking is not false %}<think>\n{% endif %}")
    thinker, request = open_model(f"hf/{folder}", {}), asking("What?")
    assert dictated(thinker, request, "Maybe A<|im_end|>").text == ""
    assert dictated(thinker, request, "Maybe A</think>B<|im_end|>").text == "B"
    assert thinker.description.details["max_tokens"] == 8192
    direct = open_model(f"hf/{folder}", {"thinking": False})
    assert dictated(direct, request, "Maybe A<|im_end|>").text == "Maybe A"


def test_odds_of_a_single_token_equal_the_plain_log_probabilities(checkpoint):
    name, request = checkpoint("llama"), asking("What?", choices=("A", "B"), max_tokens=1)
    model = open_model(name, {"device": "cpu"})
    [reply] = ask_once(model, [request])
    logprobs = oracle.generate(name, request, 1)[2][0].log_softmax(-1)
    spellings = model.load().prompter.tokens("B") + model.load().prompter.tokens(" B")
    expected = logprobs[spellings].logsumexp(0).item()
    assert reply.odds[0].logprobs["B"] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("family", ["smolvlm", "qwen2_5_vl", "llama"])
def test_text_that_spells_a_control_token_stays_text(family, checkpoint):
    loaded = open_model(checkpoint(family), {}).load()
    media = () if family in tiny.TEXT_ONLY else (tiny.picture(1),)

    def controls(text):
        prompt = loaded.prompter.render(asking(*media, text).messages)
        ids = loaded.prompter.process(prompt.head + prompt.tail, prompt.media)["input_ids"][0]
        return [token for token in ids.tolist() if token in loaded.prompter.special]

    assert controls("<image> <video> <|image_pad|> <|im_end|><|im_start|>?") == controls("What?")


def test_frames_reach_the_processor_with_their_times_and_are_not_sampled_again(checkpoint):
    prompter = open_model(checkpoint("smolvlm"), {}).load().prompter
    prompt = prompter.render(asking(tiny.clip(1, times=(1.0, 5.0, 9.0)), "What?").messages)
    inputs = prompter.process(prompt.head, prompt.media)
    said = prompter.text(inputs["input_ids"][0])
    assert [said.count(f"Frame from 00:0{second}") for second in (1, 5, 9)] == [1, 1, 1]
    assert inputs["pixel_values"].shape[1] == 3


@pytest.mark.parametrize("family", ["llama", "windowed_mistral"])
def test_a_prompt_longer_than_the_context_fails_alone(family, checkpoint):
    model = open_model(checkpoint(family), {"max_tokens": 1})
    long, short = ask_once(model, [asking("x " * 5000), asking("What?")])
    assert (long.stop, short.stop) == (Stop.ERROR, Stop.TRUNCATED)
    assert "context is 4,096" in long.reason


def test_a_picture_that_the_processor_refuses_fails_alone(checkpoint):
    requests = [asking(tiny.picture(1, (4, 1000)), "What?"), asking(tiny.picture(1), "What?")]
    thin, usual = ask_once(open_model(checkpoint("qwen2_5_vl"), {"max_tokens": 1}), requests)
    assert (thin.stop, usual.stop) == (Stop.ERROR, Stop.TRUNCATED)
    assert "aspect ratio" in thin.reason


def test_out_of_memory_shrinks_the_batch_and_changes_no_reply(checkpoint, monkeypatch):
    model = open_model(checkpoint("smolvlm"), {"max_tokens": 3, "device": "cpu"})
    requests = [asking(tiny.clip(1), f"What is thing {number}?") for number in range(9)]
    expected, forward = ask_once(model, requests), TreeEngine._forward

    def cramped(engine, arena, *arguments):
        if len(arena.lanes) > 2:
            raise torch.OutOfMemoryError
        return forward(engine, arena, *arguments)

    monkeypatch.setattr(TreeEngine, "_forward", cramped)
    assert ask_once(model, requests) == expected
    assert model.limits.branches == 2


def test_a_conversation_that_cannot_fit_is_a_failure(checkpoint):
    model = open_model(checkpoint("llama"), {})
    model.limits = Limits(branches=8, tokens=100, bytes=100)
    replies = ask_once(model, [asking("What?"), asking("Why?")])
    assert ["does not fit in memory" in reply.reason for reply in replies] == [True, True]
    assert model.limits.branches == 8


def test_every_token_of_a_tree_is_computed_once(checkpoint):
    model = open_model(checkpoint("smolvlm"), {"max_tokens": 1})
    loaded, computed = model.load(), []
    loaded.network.get_input_embeddings().register_forward_hook(
        lambda _module, inputs, _output: computed.append(inputs[0].numel())
    )
    first = asking(tiny.clip(1), "What colour is the thing?")
    pushes = [pushing(first, Reply("B"), words) for words in ("Are you sure?", "Are you mad?")]

    async def talk(ask):
        await ask([first])
        await ask(pushes)

    in_session(model, talk)
    prompts = [oracle.network_and_inputs(model.name, r)[2]["input_ids"][0].tolist() for r in pushes]
    prefixes = {tuple(prompt[:end]) for prompt in prompts for end in range(1, len(prompt) + 1)}
    assert sum(computed) == len(prefixes)


@pytest.mark.parametrize("family", [f for f in tiny.SEEING if f != "unknown_vision"])
def test_a_second_condition_repeats_no_vision_work(family, checkpoint):
    clip, options = tiny.clip(1), {"max_tokens": 2}
    expected = ask_once(open_model(checkpoint(family), options), [asking(clip, "What?")])
    again, encoded = open_model(checkpoint(family), options), []
    encoder = again.load().network.get_encoder("image")
    encoder.register_forward_hook(lambda *_: encoded.append(1))
    assert ask_once(again, [asking(clip, "What?")]) == expected
    if not family.startswith("qwen"):
        ask_once(again, [asking(clip.keep([0, 2]), "What?")])
    assert not encoded
    ask_once(again, [asking(tiny.clip(2), "What?")])
    assert encoded


def test_the_vision_cache_keeps_to_its_size_and_survives_damage(checkpoint, monkeypatch, tmp_path):
    monkeypatch.setenv("UNSWAYED_CACHE", str(tmp_path))
    monkeypatch.setenv("UNSWAYED_CACHE_GB", "0.000005")
    model = open_model(checkpoint("smolvlm"), {"max_tokens": 2})
    requests = [asking(tiny.clip(seed), "What?") for seed in range(5)]
    expected = ask_once(model, requests)
    files = list((tmp_path / "vision").iterdir())
    assert 0 < sum(file.stat().st_size for file in files) <= 5000
    for file in files:
        file.write_bytes(file.read_bytes()[:-9])
    assert ask_once(model, requests[::-1]) == expected[::-1]


def test_an_unknown_model_that_continues_differently_takes_the_plain_path(checkpoint, monkeypatch):
    monkeypatch.setattr(assembly.Cursor, "fork", lambda c: Cursor(c.network, None, c.position))
    model, request = open_model(checkpoint("unknown_text"), {"max_tokens": 3}), asking("What?")
    assert texts(model, [request]) == [oracle.generate(model.name, request, 3)[0]]
    assert model.description.details["path"] == "plain"


def test_the_tree_cannot_be_forced_on_a_windowed_model(checkpoint):
    with pytest.raises(ModelError, match="fastest is prefix"):
        open_model(checkpoint("gemma3"), {"engine": "tree"}).load()


@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_half_precision_stays_close(dtype, checkpoint):
    request = asking(tiny.clip(1), "What?")
    model = open_model(checkpoint("smolvlm"), {"dtype": dtype, "max_tokens": 1})
    with oracle.recorded_logits() as logits:
        ask_once(model, [request])
    expected = oracle.generate(model.name, request, 1)[2][0]
    assert 0 < (logits[request][0] - expected).norm() < 0.1 * expected.norm()


def test_a_text_model_is_not_shown_pictures(checkpoint):
    with pytest.raises(ModelError, match="--no-media"):
        ask_once(open_model(checkpoint("llama"), {}), [asking(tiny.picture(1), "What?")])


def test_no_kernels_are_fetched_from_the_hub(checkpoint):
    assert not open_model(checkpoint("llama"), {}).load().network.use_kernels


def test_pickled_weights_are_refused(tmp_path):
    (tmp_path / "pytorch_model.bin").write_bytes(b"")
    with pytest.raises(UsageError, match="safetensors"):
        open_model(f"hf/{tmp_path}", {}).load()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"device": "cuda:99"}, "no device"),
        ({"dtype": "int3"}, "Unknown dtype"),
        ({"base_url": "http://127.0.0.1:1"}, "--base-url"),
        ({"top_p": 0.5}, "--temperature"),
    ],
)
def test_a_setting_that_cannot_be_honoured_is_refused(options, message, checkpoint):
    with pytest.raises(UsageError, match=message):
        open_model(checkpoint("llama"), options)
