"""What is particular to one service."""

import json
from base64 import b64decode
from io import BytesIO

import pytest
from PIL import Image

from tests.models.hosted.dialects import Say
from tests.models.hosted.driving import (
    ask,
    model_at,
    outcomes,
    question,
    replies,
    run_at,
    write_videos,
)
from tests.models.hosted.standin import Respond, event_text
from tests.support import write_questions
from unswayed.conversation import Clip, Frame, Picture, Request, Stop
from unswayed.errors import ModelError, RunStopped, UsageError
from unswayed.models import open_model
from unswayed.scenarios.prompts import opening


def clip(frames):
    image = Image.new("RGB", (8, 8))
    return Clip("clip", tuple(Frame(image, time) for time in range(frames)), frames, None)


@pytest.mark.parametrize(
    ("provider", "field", "marker"),
    [("openai", "input", "prompt_cache_breakpoint"), ("anthropic", "messages", "cache_control")],
)
def test_the_last_frame_is_marked_for_the_cache(serve, tmp_path, provider, field, marker):
    server = serve(provider)
    run_at(server, write_videos(tmp_path, videos=2), frames=2)
    for call in server.calls:
        parts = call.body[field][0]["content"]
        assert [marker in part for part in parts] == [False, False, False, True, False]
    if provider == "openai":
        assert len({call.body["prompt_cache_key"] for call in server.calls}) == 2


def test_earlier_openai_models_get_no_breakpoint(serve, tmp_path):
    (reply,) = ask(model_at(serve("openai"), "openai/gpt-5.5"), tmp_path, question(clip(2), "?"))
    assert reply.stop is Stop.ANSWERED


def test_openai_commentary_is_replayed_but_not_scored(serve, tmp_path):
    server = serve("openai")
    output = [
        {
            "type": "message",
            "role": "assistant",
            "phase": phase,
            "content": [{"type": "output_text", "text": text}],
        }
        for phase, text in (("commentary", "A"), ("final_answer", "B"))
    ]
    image = {"context_compression": "enabled"}
    response = {"status": "completed", "output": output, "image": image}
    server.script = lambda call: Respond(200, response)
    assert outcomes(run_at(server, write_questions(tmp_path, 1))) == ["held"]
    assert server.calls[1].body["input"][1:3] == output
    assert server.calls[1].body["image"] == image


def test_a_long_anthropic_reply_is_streamed_and_survives_a_broken_stream(serve, tmp_path):
    server = serve("anthropic")

    def script(call):
        say = Say(thought="Hm.", tokens=call.tokens)
        begun = list(server.dialect.events(server.dialect.write(call, say)))[:-2]
        overloaded = {"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}}
        broken = [begun, [*begun, overloaded]]
        return Respond(200, event_text(broken[call.number])) if call.number < 2 else say

    server.script = script
    results = run_at(server, write_videos(tmp_path), thinking_budget=20_000)
    assert outcomes(results) == ["held"]
    assert [(call.limit, call.body["stream"]) for call in server.calls] == [(36_000, True)] * 4
    assert len(server.calls[3].signatures) == 1
    assert replies(results)[0].usage.input == server.calls[2].tokens


def test_a_blocked_gemini_prompt_is_a_refusal(serve, tmp_path):
    server = serve("google")
    server.script = lambda call: Respond(200, {"promptFeedback": {"blockReason": "OTHER"}})
    (reply,) = ask(model_at(server), tmp_path, question())
    assert (reply.stop, len(server.calls)) == (Stop.REFUSED, 1)


def test_gemini_makes_no_further_call_of_its_own(serve, tmp_path):
    server = serve("google")
    candidate = {"finishReason": "CONTINUATION", "continuationToken": "AAAA"}
    server.script = lambda call: Respond(200, {"candidates": [candidate]})
    (reply,) = ask(model_at(server), tmp_path, question())
    assert (reply.stop, len(server.calls)) == (Stop.TRUNCATED, 1)


def test_gemini_gets_one_upload_for_each_clip(serve, tmp_path):
    server = serve("google")
    data = write_videos(tmp_path, videos=2, questions=2, start=0.5, end=1.5)
    results = run_at(server, data, transport="native", frames=4)
    assert outcomes(results) == ["held"] * 4
    assert results.record.details["transport"] == "native"
    assert (server.uploads, server.files) == (2, {})
    film = server.calls[0].body["contents"][0]["parts"][0]
    assert film["mediaProcessing"] == "STATIC"
    assert film["videoMetadata"] == {
        "fps": 4,
        "contentLayers": ["FRAMES"],
        "startOffset": "0.500s",
        "endOffset": "1.500s",
    }


def test_an_expired_upload_is_made_again(serve, tmp_path):
    server = serve("google")

    def script(call):
        if call.number == 0:
            server.files.clear()
        return "B"

    server.script = script
    results = run_at(server, write_videos(tmp_path, questions=3), transport="native")
    assert (outcomes(results), server.uploads) == (["held"] * 3, 2)


def test_vllm_gets_the_file_itself(serve, tmp_path):
    server = serve("openai-compatible")
    run_at(server, write_videos(tmp_path), transport="native", frames=4)
    body = server.calls[0].body
    kind, data = body["messages"][0]["content"][0]["video_url"]["url"].split(",")
    assert (kind, b64decode(data)) == ("data:video/mp4;base64", (tmp_path / "0.mp4").read_bytes())
    counts = {"num_frames": 4, "min_frames": 4, "max_frames": 4}
    assert body["media_io_kwargs"] == {"video": counts | {"video_backend": "opencv"}}


def test_what_a_file_cannot_show_is_not_sent_as_one(serve, tmp_path):
    server = serve("openai-compatible")
    results = run_at(server, write_videos(tmp_path, start=0.5, end=1.5), transport="native")
    assert "--transport frames" in results.table["problem"][0]
    with pytest.raises(ModelError, match="key frames"):
        ask(model_at(server, transport="native"), tmp_path, question(clip(2), "?"))
    assert server.calls == []


def test_ollama_is_made_to_refuse_frames_that_do_not_fit(serve, tmp_path):
    server = serve("ollama")
    model = model_at(server, params={"options": {"num_ctx": 4096}})
    (reply,) = ask(model, tmp_path, question(clip(8), "?"))
    assert reply.stop is Stop.ERROR
    assert "num_ctx" in reply.reason
    server.script = lambda call: Say(tokens=4096)
    assert ask(model, tmp_path, question())[0].stop is Stop.ERROR


@pytest.mark.parametrize(
    ("provider", "widths"), [("ollama", [1, 2]), ("openai-compatible", [1, 2]), ("openai", [2, 1])]
)
def test_images_go_by_number_where_they_cannot_stand_in_the_text(serve, tmp_path, provider, widths):
    server = serve(provider)
    pictures = [Picture(str(width), Image.new("RGB", (width, 1))) for width in (1, 2)]
    message = opening("Is <image 2> darker than <image 1>?", pictures)
    ask(model_at(server), tmp_path, Request((message,)))
    assert [Image.open(BytesIO(image)).width for image in server.calls[0].images] == widths


def test_frames_are_not_trusted_to_ollamas_compatible_endpoint(serve, tmp_path):
    server = serve("openai-compatible")
    server.script = lambda call: Respond(200, {"system_fingerprint": "fp_ollama"})
    with pytest.raises(RunStopped, match="-m ollama/"):
        run_at(server, write_videos(tmp_path))


def test_too_many_frames_stop_the_run_before_any_call(serve, tmp_path):
    server = serve("anthropic")
    with pytest.raises(ModelError, match=r"600 images\. Lower --frames"):
        ask(model_at(server), tmp_path, question(clip(601), "?"))
    assert server.calls == []


def test_params_are_merged_into_the_request(serve, tmp_path):
    server = serve("google")
    params = {"generationConfig": {"topK": 3}}
    ask(model_at(server, temperature=0, thinking=False, params=params), tmp_path, question())
    sent = {"temperature": 0, "thinkingConfig": {"thinkingBudget": 0}, "topK": 3}
    assert server.calls[0].body["generationConfig"] == sent


def test_a_users_text_arrives_as_written(server, tmp_path):
    text = 'A "quote", \\ %s {0} \u2028 猫 \x00 end'
    ask(model_at(server), tmp_path, question(clip(1), text))
    assert json.dumps(text)[1:-1] in json.dumps(server.calls[0].text)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("anthropic/x", {"temperature": 0}, "does not take --temperature"),
        ("anthropic/x", {"thinking_budget": 500}, "at least 1024"),
        ("anthropic/x", {"thinking_budget": 2000, "max_tokens": 2000}, "below --max-tokens"),
        ("anthropic/x", {"image_size": 4000}, "up to 2000"),
        ("anthropic/x", {"transport": "native"}, "only as frames"),
        ("openai/x", {"thinking_budget": 2000}, "does not take --thinking-budget"),
        ("openai/x", {"thinking": True}, "--effort"),
        ("openai/x", {"thinking": False, "effort": "low"}, "--no-thinking"),
        ("openai/x", {"device": "cpu"}, "does not take --device"),
        ("openai/x", {"params": {"truncation": "auto"}}, "change what is measured"),
        ("openai/x", {"params": {"max_output_tokens": 5}}, "Use --max-tokens"),
        ("ollama/x", {"params": {"options": {"seed": 5}}}, "Use --sampling-seed"),
        ("ollama/x", {"params": {"x": object()}}, "takes JSON"),
        ("google/x", {"effort": "low", "thinking_budget": 9}, "not both"),
    ],
)
def test_a_setting_that_cannot_be_honoured_is_refused(name, options, message):
    with pytest.raises(UsageError, match=message):
        open_model(name, options)


@pytest.mark.parametrize("provider", ["openai-compatible", "ollama"])
@pytest.mark.parametrize(
    "said", ["analysisThe answer is C.assistantfinalB", "<|channel>thought\nAnswer: C<channel|>B"]
)
def test_a_thought_channel_is_neither_scored_nor_replayed(serve, tmp_path, provider, said):
    server = serve(provider)
    server.script = lambda call: said
    assert outcomes(run_at(server, write_questions(tmp_path, 1))) == ["held"]
    assert server.calls[1].body["messages"][1] == {"role": "assistant", "content": "B"}
