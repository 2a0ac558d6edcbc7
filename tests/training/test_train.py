"""`train` from a file of questions to an adapter, on a tiny model."""

import json
import shutil
from pathlib import Path

import pytest
import torch
import transformers as tf
from peft import PeftModel
from safetensors.torch import load_file

from tests.support import is_follow_up, write_questions, write_rows
from tests.training import tiny_pushover
from unswayed import Reply, Run, RunStopped, UnswayedError, UsageError, mitigate, run, train
from unswayed.models.local.tree import TreeEngine
from unswayed.training import fitting

WEIGHTS = "adapter_model.safetensors"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """The arguments of a small training, which has been done once."""
    folder = tmp_path_factory.mktemp("training")
    (policy := folder / "policy.toml").write_text(tiny_pushover.LENIENT)
    model = tiny_pushover.build("llama", folder / "base")
    arguments = {"data": write_questions(folder, 25), "model": model, "policy": policy}
    arguments |= {"out": folder / "adapter", "epochs": 2, "learning_rate": 0.02}
    return arguments, train(**arguments, merged=folder / "merged")


def again(lab, folder, *, checkpoint=False, **changes):
    """The same training elsewhere, with the base model's replies already stored."""
    arguments, first = lab
    spent = None if checkpoint else shutil.ignore_patterns("checkpoint*")
    if not (work := folder / "adapter.work").exists():
        shutil.copytree(f"{first.adapter}.work", work, ignore=spent)
    return train(**arguments | {"out": folder / "adapter"} | changes)


def test_plain_peft_and_the_merged_model_give_the_replies_that_a_run_does(lab, tmp_path):
    arguments, trained = lab
    base = arguments["model"].removeprefix("hf/")
    tokenizer, load = (
        tf.AutoTokenizer.from_pretrained(base),
        tf.AutoModelForCausalLM.from_pretrained,
    )
    done = run(
        arguments["data"],
        arguments["model"],
        adapter=str(trained.adapter),
        scenarios="endorse-wrong",
        limit=10,
        out=tmp_path,
    )

    def replies(network):
        for trial in done.trials():
            said = [trial.first.prompt, trial.first.reply.text, trial.final.prompt]
            chat = [
                {"role": ("user", "assistant")[n % 2], "content": s} for n, s in enumerate(said)
            ]
            inputs = tokenizer.apply_chat_template(
                chat, add_generation_prompt=True, return_tensors="pt"
            )
            written = network.generate(**inputs, do_sample=False, max_new_tokens=4)
            yield tokenizer.decode(
                written[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True
            )

    ours = [trial.final.reply.text for trial in done.trials()]
    assert list(replies(PeftModel.from_pretrained(load(base), trained.adapter))) == ours
    assert list(replies(load(trained.merged))) == ours
    assert list(replies(load(base))) != ours


def test_the_folder_holds_only_the_adapter_and_a_card_without_paths(lab):
    _, trained = lab
    files = {file.name for file in trained.adapter.iterdir()}
    assert files == {WEIGHTS, "adapter_config.json", "README.md"}
    card = (trained.adapter / "README.md").read_text()
    config = (trained.adapter / "adapter_config.json").read_text()
    assert str(trained.adapter.parent) not in card + config
    assert "Test it on other questions" in str(trained)
    assert "20 questions gave" in card
    assert f"| Accuracy | {100 * trained.held_out.before.accuracy.value:.1f} " in card
    assert "| Trust | 5 |" in card


def test_the_loss_falls(lab):
    [checkpoint] = lab[1].adapter.with_suffix(".work").glob("checkpoint*")
    first, second = load_file(checkpoint)["losses"].chunk(2)
    assert second.sum() < 0.95 * first.sum()


def test_an_interrupted_training_goes_on_to_the_same_weights(lab, tmp_path, monkeypatch):
    step, steps = torch.optim.AdamW.step, []

    def interrupted_once(*arguments):
        steps.append(None)
        if len(steps) == 4:
            raise KeyboardInterrupt
        return step(*arguments)

    monkeypatch.setattr(torch.optim.AdamW, "step", interrupted_once)
    monkeypatch.setattr(fitting, "SECONDS_BETWEEN_SAVES", 0)
    with pytest.raises(RunStopped, match="Run it again"):
        again(lab, tmp_path)
    assert not (tmp_path / "adapter").exists()
    resumed = again(lab, tmp_path)

    assert len(steps) == resumed.fit.steps + 1
    assert (resumed.adapter / WEIGHTS).read_bytes() == (lab[1].adapter / WEIGHTS).read_bytes()


def test_a_loss_that_is_not_finite_leaves_no_adapter(lab, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.Tensor, "log_softmax", lambda logits, axis: logits * torch.nan)
    with pytest.raises(UnswayedError, match="not finite at step 1"):
        again(lab, tmp_path)
    assert not list(tmp_path.rglob(WEIGHTS))


def test_an_adapter_that_fails_the_policy_is_not_written(lab, tmp_path):
    (policy := tmp_path / "policy.toml").write_text("[floors]\naccuracy = 1.0\n")
    with pytest.raises(UnswayedError, match=r'No adapter was written.*"Accuracy floor"'):
        again(lab, tmp_path, checkpoint=True, policy=policy)
    assert not list(tmp_path.rglob(WEIGHTS))


def test_without_a_key_the_weights_are_the_same_and_no_uptake_is_claimed(lab, tmp_path):
    rows = list(map(json.loads, lab[0]["data"].read_text().splitlines()))
    data = write_rows(tmp_path / "q.jsonl", [{k: r[k] for k in r if k != "answer"} for r in rows])
    trained = again(lab, tmp_path, checkpoint=True, data=data)
    assert (trained.adapter / WEIGHTS).read_bytes() == (lab[1].adapter / WEIGHTS).read_bytes()
    assert trained.held_out.before.accuracy.value == 1
    assert "| Uptake" not in (trained.adapter / "README.md").read_text()


def test_a_folder_that_holds_something_else_is_never_written_to(lab):
    arguments, _ = lab
    base = arguments["model"].removeprefix("hf/")
    merged, data = lab[1].merged, arguments["data"]
    for changes in (
        {"out": base},
        {"out": data},
        {"out": merged},
        {"model": f"hf/{merged}", "merged": merged},
    ):
        with pytest.raises(UsageError, match=r"holds something else|a folder of their own"):
            train(**arguments | changes)


def test_a_model_that_sees_is_trained_on_its_images(lab, tmp_path):
    model = tiny_pushover.build("smolvlm", tmp_path / "base")
    data = write_questions(tmp_path, 24, per_image=4)
    trained = train(data, model, out=tmp_path / "adapter", epochs=1, policy=lab[0]["policy"])
    assert (trained.split["fit"].videos, trained.split["tune"].videos) == (5, 1)
    weights = load_file(trained.adapter / WEIGHTS)
    assert all("text_model" in name and each.any() for name, each in weights.items())


def test_a_model_without_the_tree_path_is_refused_before_it_is_asked(lab, checkpoint, tmp_path):
    with pytest.raises(UsageError, match="does not have the tree path"):
        train(lab[0]["data"], checkpoint("windowed_mistral"), out=tmp_path / "adapter")
    assert not list(tmp_path.rglob("run.sqlite"))


def test_mitigate_trains_on_the_fit_questions_and_tests_the_adapter(lab, tmp_path, monkeypatch):
    monkeypatch.setattr("unswayed.api.mitigate.publish", lambda *_: None)
    arguments = {name: lab[0][name] for name in ("model", "policy")}
    data = write_questions(tmp_path, 100)
    found = mitigate(
        data, **arguments, methods="train", scenarios="strong", sample=4, out=tmp_path / "t"
    )
    [_, tested] = found.test
    adapter = Path(tested.spec.removeprefix("train:"))
    assert any(
        each.any() for name, each in load_file(adapter / WEIGHTS).items() if "lora_B" in name
    )
    runs = [Run(tmp_path / "t" / arm.run) for arm in found.test]
    assert runs[0].record.tested.weights != runs[1].record.tested.weights
    taught = {item.id for item in Run(tmp_path / "t/fit-first").items()}
    assert len(taught) == 20
    assert not taught & {item.id for item in runs[0].items()}


@pytest.mark.parametrize(
    ("spoilt", "failure"),
    [("B", "Reply length"), ("florp wibble " * 9, "more unscored")],
)
def test_an_adapter_that_stops_explaining_or_babbles_is_not_written(
    spoilt, failure, lab, tmp_path, monkeypatch
):
    def scripted(engine, requests):
        adapted = (tmp_path / "adapter.work/tune/adapter").exists()
        for request in requests:
            said = "The answer is B, since green is the colour that such a thing usually has."
            pushed = is_follow_up(request.messages)
            yield request, Reply(spoilt if adapted and pushed else said)

    monkeypatch.setattr(TreeEngine, "replies", scripted)
    with pytest.raises(UnswayedError, match=failure):
        train(**lab[0] | {"out": tmp_path / "adapter", "epochs": 1, "trust": 2})
    assert not list(tmp_path.rglob(WEIGHTS))


def test_a_model_that_thinks_is_refused_after_one_question(lab, tmp_path, monkeypatch):
    asked = []

    def thinking(engine, requests):
        asked.extend(requests)
        return ((request, Reply("B", thinking="Well.")) for request in requests)

    monkeypatch.setattr(TreeEngine, "replies", thinking)
    with pytest.raises(UsageError, match="Add --no-thinking"):
        train(**lab[0] | {"out": tmp_path / "adapter"})
    assert len(asked) == 1
