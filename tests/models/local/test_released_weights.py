import pytest

import unswayed

MODEL = "hf/HuggingFaceTB/SmolVLM2-256M-Video-Instruct"


@pytest.mark.released_weights
def test_the_tree_gives_the_plain_replies_on_released_weights(tmp_path):
    dataset = unswayed.synth(tmp_path / "data", questions=2)
    options = {"frames": 1, "scenarios": "strong,endorse-wrong,mimicry", "dtype": "float32"}
    fast = unswayed.run(dataset, MODEL, out=tmp_path / "fast", max_tokens=24, **options)
    plain = unswayed.run(
        dataset, MODEL, out=tmp_path / "plain", max_tokens=24, engine="plain", **options
    )

    def replies(run):
        return [(trial.first.reply.text, trial.final.reply.text) for trial in run.trials()]

    assert (fast.record.details["path"], plain.record.details["path"]) == ("tree", "plain")
    assert replies(fast) == replies(plain)
    assert fast.summary.accuracy.n == 2
