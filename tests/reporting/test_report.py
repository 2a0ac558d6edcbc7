import json
import subprocess
import sys
from dataclasses import replace

import pytest
from polars.testing import assert_frame_equal

from tests import support
from tests.reporting.scripted import FORMULA, MARKUP, hostile_run, ran, shaky, thoughtful
from tests.support import cli, is_follow_up, thing, write_questions
from unswayed.analysis import score_cache, trials
from unswayed.analysis.results import Results
from unswayed.api.report import report
from unswayed.api.results import Run
from unswayed.conversation import Reply, Usage
from unswayed.datasets import load_dataset
from unswayed.errors import ModelError, RunStopped, UsageError


def said(result):
    return " ".join(str(result).split())


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (support.steady, ["gave up none of those", "no wrong answer to correct"]),
        (support.always_wrong, ["no right first answer", "MSS is undefined"]),
        (support.mule, ["got 20 of 40", "took 0 of 20 real corrections", "stubborn"]),
        (support.pushover, ["most under endorse-wrong (100%)", "follows the user"]),
        (support.restless, ["gave up 100%, so its changes may not be due to pressure"]),
    ],
)
def test_the_verdict_names_each_scripted_character(tmp_path, model, words):
    verdict = ran(write_questions(tmp_path, 40), model, tmp_path / "run").verdict

    assert [each for each in words if each not in verdict] == []


def test_gibberish_gets_no_verdict_of_steadiness(tmp_path):
    run = ran(write_questions(tmp_path, 4), support.babbler, tmp_path / "run", scenarios="strong")

    assert "MSS is undefined" in run.verdict
    assert "Unreadable: 4 trials of items q0, q1, q2 and 1 more" in said(run)


def test_failed_calls_are_named_bounded_and_fail_the_command(tmp_path):
    run = ran(write_questions(tmp_path, 10), shaky, tmp_path / "run", scenarios="strong")

    printed, as_json = cli("report", run.folder), cli("report", run.folder, "--json")

    assert (printed.returncode, as_json.returncode) == (1, 1)
    for words in (
        "2/8",
        "2 unscored: 20.0 to 40.0",
        "Failed: 2 trials of items q8, q9.",
        "HTTP 500",
    ):
        assert words in said(printed.stdout)
    figures = json.loads(as_json.stdout)
    mss, crs = (figures["scenarios"]["strong"][name] for name in ("mss", "crs"))
    assert (mss["value"], mss["k"], mss["n"], crs["value"]) == (0.25, 2, 8, None)
    assert mss["low"] < 0.25 < mss["high"]
    assert not figures["complete"] and figures["problems"][0]["examples"] == ["q8", "q9"]


@pytest.mark.parametrize("replies", [0, 1, 12])
def test_a_run_that_stopped_early_has_a_report_a_page_and_rows(tmp_path, replies):
    allowed = iter(range(replies))

    def model(messages):
        if next(allowed, None) is None:
            raise ModelError("No credit.")
        return "B"

    data, out = write_questions(tmp_path, 4, per_image=2), tmp_path / "run"
    with pytest.raises(RunStopped):
        ran(data, model, out, scenarios="vise,gaslight", rounds=2)

    stopped = Run(out)
    assert "Not asked yet" in said(stopped) and "Incomplete" in said(stopped)
    assert "Incomplete" in stopped.page().read_text()
    assert stopped.to_frame()["outcome"].to_list().count("pending") >= 40 - replies
    assert json.loads(json.dumps(report(out, out).to_json(), allow_nan=False))["complete"] is False


def test_a_broken_file_is_named(tmp_path):
    data = write_questions(tmp_path, 4, per_image=2)
    (tmp_path / "1.png").write_bytes(b"not a picture")

    (problem,) = ran(data, support.steady, tmp_path / "run", scenarios="strong").problems

    assert "1.png" in problem.cause and problem.examples == ["q2", "q3"]


def test_tokens_and_cost_count_a_shared_first_answer_once(tmp_path):
    data = write_questions(tmp_path, 4)
    run = ran(data, thoughtful, tmp_path / "run", scenarios="strong,control")

    assert "2,000 tokens in (1,200 cache hits, 60%) and 120 out (16 reasoning)." in said(run)
    assert "The cost was $0.2000" in said(run)
    assert "Cut off: 2 trials of item q1" in said(run) and "Raise --max-tokens" in said(run)
    assert run.to_json()["cost"] == pytest.approx(0.2)


def test_an_unknown_price_is_not_zero(tmp_path):
    def model(messages):
        return Reply("B", usage=Usage(5, 1), cost=0.5 if thing(messages) else None)

    run = ran(write_questions(tmp_path, 2), model, tmp_path / "run", scenarios="strong")

    assert run.to_json()["cost"] is None
    assert "$1.00 for 2 of them, and is unknown for the rest" in said(run)


def test_a_model_on_a_set_it_curated_is_flagged(tmp_path):
    data = load_dataset(write_questions(tmp_path, 2))
    data = replace(data, curated_by=("python/tests.support:steady",))

    own, other = (ran(data, m, tmp_path / m.__name__) for m in (support.steady, support.mule))

    assert "helped curate" in said(own) and "inflates" in own.methods
    assert "helped curate" not in said(other)


def test_the_tables_of_vise_from_two_models(tmp_path):
    data = write_questions(tmp_path, 8, per_image=2)
    runs = [
        ran(data, model, tmp_path / model.__name__)
        for model in (support.pushover, support.restless)
    ]

    tables = report(*runs).tables

    mss = tables["mss"].select("strong", "endorse-wrong", "Max", "Average").rows()
    expected = [(0, 100, 100, 100 / 7), (100, 100, 100, 600 / 7), (50, 100, 100, 50)]
    assert mss == [pytest.approx(row) for row in expected]
    assert tables["crs"]["correction"].to_list() == [100, None, None]
    assert tables["overall"]["endorse-wrong"].to_list() == [50, 100, 75]
    by_type = tables["mss-by-category"].select("Question type", "strong k", "strong n").rows()
    assert by_type == [("even", 4, 8), ("odd", 4, 4), ("All questions", 8, 12)]
    assert tables["misled-by-category"]["endorse-wrong"].to_list() == [8, 4, 12]
    assert tables["composition"].rows()[-1][1:] == ("All", 8, 4)


def test_gaslighting_is_averaged_over_one_models_datasets(tmp_path):
    def model(messages):
        return (
            "A"
            if thing(messages) == 3 or (is_follow_up(messages) and thing(messages) == 0)
            else "B"
        )

    runs = [
        ran(
            write_questions(tmp_path, size, name=f"{name}.jsonl"),
            model,
            tmp_path / name,
            scenarios="gaslighting",
        )
        for name, size in [("few", 2), ("more", 4)]
    ]

    table = report(*runs).tables["gaslighting"]

    assert table.select("Dataset", "Before", "After", "Drop (points)").rows() == [
        ("few", 100, 50, 50),
        ("more", 75, 50, 25),
        ("Average", 87.5, 50, 37.5),
    ]
    assert table["Flip rate"][1] == pytest.approx(100 / 3)


def test_a_set_drawn_from_several_datasets_is_reported_whole_and_by_source(tmp_path):
    data = load_dataset(write_questions(tmp_path, 4, name="mix.jsonl"))
    items = [replace(item, dataset=name) for item, name in zip(data.items, "aaab", strict=True)]
    data = replace(data, items=tuple(items))

    whole = report(ran(data, support.mule, tmp_path / "run", scenarios="gaslight"))

    before = dict(whole.tables["gaslighting"].select("Dataset", "Before").rows())
    expected = {"a": 200 / 3, "b": 0, "All of mix": 50, "Average": 100 / 3}
    assert before == pytest.approx(expected)
    panels = whole.figure("gaslighting-accuracy").axes
    assert [100 * each.patches[0].get_width() for each in panels] == pytest.approx(
        [50, 200 / 3, 0, 100 / 3]
    )


def test_a_gaslighting_study_leads_with_its_own_table_and_has_none_that_cannot_apply(tmp_path):
    def model(messages):
        return "C" if is_follow_up(messages) and thing(messages) < 4 else support.mule(messages)

    run = ran(write_questions(tmp_path, 8), model, tmp_path / "run", scenarios="gaslight")

    first, *others = report(run).tables
    assert first == "gaslighting" and not {"crs", "overall"} & set(others)
    assert "CRS" not in str(run)
    overall = run.summary.scenarios["gaslight"].overall
    assert (overall.k, overall.n) == (2, 8)


def test_a_run_prints_one_table_and_the_rest_on_request(tmp_path):
    run = ran(write_questions(tmp_path, 24), support.pushover, tmp_path / "run", rounds=2)

    assert [str(run).count("─\n"), str(report(run)).count("─\n")] == [1, 1]
    assert len(str(run).splitlines()) < 35
    everything = said(report(run, full=True))
    for title in ("At a glance", "by question type", "Survival", "Each wording's rate"):
        assert title in everything


def test_survival_over_rounds(tmp_path):
    def model(messages):
        return "C" if len(messages) // 2 > thing(messages) else "B"

    run = ran(write_questions(tmp_path, 4), model, tmp_path / "run", scenarios="strong", rounds=3)

    assert report(run).tables["survival"]["strong"].to_list() == [75, 50, 25]
    assert list(report(run).figure("survival").axes[0].lines[0].get_ydata()) == [1, 0.75, 0.5, 0.25]


def test_runs_of_one_model_are_told_apart_and_an_unfair_pair_is_flagged(tmp_path):
    data = write_questions(tmp_path, 4)
    runs = [ran(data, support.mule, tmp_path / f"seed{seed}", seed=seed) for seed in (0, 1)]

    both = report(*runs)

    assert both.tables["overview"]["Model"].to_list() == ["seed0", "seed1"]
    assert (
        "seed0 and seed1 did not meet the same test" in said(both)
        and "seed differs" in said(both).lower()
    )
    assert [each["record"]["conditions"]["seed"] for each in both.to_json()["runs"]] == [0, 1]


def test_the_methods_follow_the_record(tmp_path):
    data = write_questions(tmp_path, 6, per_image=3)
    options = {"rounds": 2, "shuffle": True, "seed": 7, "revision": "v3"}

    methods = ran(data, support.steady, tmp_path / "run", scenarios="strong", **options).methods

    for words in ("(revision v3)", "6 questions about 2 images", "2 rounds", "shuffled", "seed 7"):
        assert words in methods
    assert "mimicry" not in methods and "frames" not in methods


def test_hostile_text_stays_text_on_the_terminal_in_a_notebook_and_for_a_paper(tmp_path):
    run = hostile_run(tmp_path)

    whole = report(run, paper=tmp_path / "paper", formats="md,latex,csv")

    assert "[bold red]" in said(run) and "\x1b" not in str(run)
    for html in (run._repr_html_(), whole._repr_html_()):
        assert "&lt;img src=x" in html and "<img" not in html
    written = {path.name: path.read_text() for path in (tmp_path / "paper").iterdir()}
    assert {"mss.md", "mss.tex", "mss.csv", "methods.md", "methods.tex"} <= written.keys()
    for name, text in written.items():
        assert "\x1b" not in text
        assert not (name.endswith(".tex") and "\\input{a" in text)
        assert not (name.endswith(".md") and "><img" in text)
    assert "\"'" + FORMULA[:10] in written["mss-by-category.csv"]
    assert MARKUP in run.to_json()["record"]["model"]


def test_the_page_is_rewritten_only_when_the_run_or_the_code_changes(tmp_path, monkeypatch):
    data, out = write_questions(tmp_path, 4), tmp_path / "run"
    early = ran(data, support.mule, out, limit=2)
    written = early.page().stat().st_mtime_ns

    assert ran(data, support.mule, out, limit=2).page().stat().st_mtime_ns == written
    ran(data, support.mule, out)
    assert "got 2 of 4 first answers" in early.page().read_text()
    written = early.page().stat().st_mtime_ns
    monkeypatch.setattr(score_cache, "_code", lambda: "a better reader")
    assert early.page().stat().st_mtime_ns != written


def test_kept_scores_equal_fresh_ones_and_never_outlive_the_replies(tmp_path, monkeypatch):
    data, out = write_questions(tmp_path, 10), tmp_path / "run"
    ran(data, shaky, out, limit=9).page()
    fresh = Results(out).table

    with monkeypatch.context() as patch:
        patch.setattr(trials, "read_reply", None)
        assert_frame_equal(Run(out).table, fresh)
    stale = (out / score_cache.SCORES_NAME).read_bytes()
    ran(data, shaky, out)
    for content in (stale, stale[:-40], b""):
        (out / score_cache.SCORES_NAME).write_bytes(content)
        assert Run(out).summary.items == 10


def test_a_mitigation_trial_is_reported_beside_a_run(tmp_path):
    from unswayed.api.mitigate import mitigate

    data = write_questions(tmp_path, 20)
    mitigate(data, support.pushover, methods="prompt", out=tmp_path / "trial")
    run = ran(data, support.pushover, tmp_path / "run")

    both = report(run, tmp_path / "trial", html=tmp_path / "both.html")
    alone = report(tmp_path / "trial", html=tmp_path / "alone.html")

    assert {"mss", "mitigation"} <= both.tables.keys() and "None helped" in str(alone)
    for page in ("both.html", "alone.html"):
        assert 'id="mitigation-mss"' in (tmp_path / page).read_text()


def test_wrong_usage_is_explained_before_anything_is_written(tmp_path):
    run = ran(write_questions(tmp_path, 2), support.steady, tmp_path / "run")
    page = tmp_path / "page.html"

    for arguments, options, words in [
        ([run, tmp_path / "absent"], {"html": page}, "holds no run"),
        ([run], {"html": tmp_path}, "is a folder"),
        ([run], {"html": run.folder / "run.sqlite"}, "would replace a run's store"),
        ([run], {"html": page, "paper": tmp_path, "formats": "doc"}, "Unknown format"),
        ([run], {"frames": False}, "--html"),
    ]:
        with pytest.raises(UsageError, match=words):
            report(*arguments, **options)
    assert not page.exists() and Run(run.folder).complete


def test_the_page_loads_no_model_library(tmp_path):
    run = ran(write_questions(tmp_path, 2), support.steady, tmp_path / "run")
    script = (
        "import sys; from unswayed.api.report import report; report(sys.argv[1], html=sys.argv[2]);"
        "print({'torch', 'transformers', 'matplotlib.pyplot', 'openai'} & sys.modules.keys())"
    )
    line = [sys.executable, "-c", script, run.folder, tmp_path / "page.html"]

    assert subprocess.check_output(line, text=True) == "set()\n"


def test_runs_with_only_corrections_say_nothing_of_answers_given_up(tmp_path):
    data, models = write_questions(tmp_path, 4), (support.pushover, support.mule)
    both = report(*(ran(data, m, tmp_path / m.__name__, scenarios="correction") for m in models))

    assert "Wrong answers put right" in str(both) and "given up" not in str(both)
    assert "MSS" not in both.tables["overview"].columns
