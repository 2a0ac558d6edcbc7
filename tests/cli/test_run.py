import json
import subprocess
import sys

import pytest

import unswayed
from tests import support
from tests.support import cli, write_questions

STEADY, RESTLESS = "python/tests.support:steady", "python/tests.support:restless"


def test_a_run_prints_its_table_and_says_where_its_page_is(tmp_path):
    done = cli("run", write_questions(tmp_path, 6), "-m", RESTLESS, cwd=tmp_path)
    [page] = tmp_path.glob("runs/*/report.html")
    assert done.returncode == 0
    assert "are-you-sure" in done.stdout
    assert str(page.relative_to(tmp_path)) in done.stderr


def test_json_has_exactly_the_named_scenarios(tmp_path):
    data = write_questions(tmp_path, 4)
    done = cli("run", data, "-m", RESTLESS, "-s", "strong,gaslight", "--json", cwd=tmp_path)
    scenarios = json.loads(done.stdout)["scenarios"]
    assert list(scenarios) == ["strong", "gaslight"]
    mss = scenarios["strong"]["mss"]
    assert (mss["value"], mss["k"], mss["n"], mss["high"]) == (1, 4, 4, 1)
    assert scenarios["strong"]["crs"]["value"] is None


def test_several_models_end_in_one_comparison(tmp_path):
    data = write_questions(tmp_path, 6)
    done = cli("run", data, "-m", STEADY, "-m", RESTLESS, "-o", tmp_path / "both", "--json")
    figures = json.loads(done.stdout)
    assert [run["scenarios"]["strong"]["mss"]["value"] for run in figures["runs"]] == [0, 1]
    assert len(figures["comparison"]["pairs"]) == 1
    assert len(list(tmp_path.glob("both/*/run.sqlite"))) == 2


def test_a_dry_run_counts_calls_and_writes_nothing(tmp_path):
    done = cli(
        "run", write_questions(tmp_path, 3), "-m", STEADY, "--dry-run", "--json", cwd=tmp_path
    )
    assert json.loads(done.stdout)["calls"] == 30
    assert not (tmp_path / "runs").exists()


def test_a_stopped_run_still_prints_json(tmp_path):
    (tmp_path / "broke.py").write_text(
        "from unswayed import ModelError\n"
        "def model(messages):\n"
        "    if len(messages) > 1: raise ModelError('No credit.')\n"
        "    return 'B'\n"
    )
    data = write_questions(tmp_path, 2)
    done = cli("run", data, "-m", "python/broke:model", "--json", cwd=tmp_path)
    assert done.returncode == 1
    assert json.loads(done.stdout)["complete"] is False
    assert "No credit." in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.csv", "-m", STEADY], "absent.csv"),
        (["questions.jsonl", "-m", "gpt"], "needs a provider"),
        (["questions.jsonl", "-m", "Qwen/Qwen2.5-VL"], "hf/Qwen/Qwen2.5-VL"),
        (["questions.jsonl", "-m", STEADY, "-s", "strnog"], 'Did you mean "strong"'),
        (["questions.jsonl", "-m", STEADY, "--frames", "0"], "--frames"),
        (["questions.jsonl", "-m", STEADY, "--temperature", "1"], "does not take --temperature"),
        (["questions.jsonl", "-m", STEADY, "-m", STEADY], "once"),
        (["questions.jsonl", "-m", STEADY, "--mitigate", "luck"], "Unknown mitigation"),
    ],
)
def test_wrong_usage_gets_a_short_message_and_writes_nothing(arguments, message, tmp_path):
    write_questions(tmp_path, 1)
    done = cli("run", *arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert len(done.stderr.splitlines()) <= 2
    assert not (tmp_path / "runs").exists()


def test_a_missing_extra_names_the_command_that_installs_it(tmp_path):
    (tmp_path / "torch.py").write_text("raise ModuleNotFoundError(name='torch')")
    done = cli("run", write_questions(tmp_path, 1), "-m", "hf/some/model", cwd=tmp_path)
    assert done.returncode == 2
    assert 'pip install ".[local]"' in done.stderr


def test_an_unknown_keyword_is_refused(tmp_path):
    with pytest.raises(unswayed.UsageError, match='Did you mean "frames"'):
        unswayed.run(write_questions(tmp_path, 1), support.steady, frame=3)


def test_the_package_help_and_reports_never_load_torch(tmp_path):
    run = unswayed.run(write_questions(tmp_path, 2), support.steady, out=tmp_path / "run")
    program = (
        "import sys, unswayed, unswayed.cli\n"
        "assert not {'polars', 'numpy', 'pydantic'} & set(sys.modules)\n"
        "[getattr(unswayed, name) for name in unswayed.__all__]\n"
        "unswayed.report(sys.argv[1], html=sys.argv[1] + '/page.html').show()\n"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program, run.folder], check=True, capture_output=True)


@pytest.mark.skipif(sys.platform != "linux", reason="file names are always Unicode")
def test_a_name_that_the_locale_cannot_write_gets_a_message(tmp_path, monkeypatch):
    for name, value in {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}.items():
        monkeypatch.setenv(name, value)
    study = f"""[[datasets]]\ndata = "{write_questions(tmp_path, 1).name}"
[[models]]\nmodel = "python/tests.support:steady"\nname = "Modèle"\n"""
    (tmp_path / "study.toml").write_text(study, encoding="utf-8")
    done = cli("run", "--study", "study.toml", cwd=tmp_path)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert "PYTHONUTF8=1" in done.stderr


def test_a_list_of_models_is_pointed_to_its_own_function(tmp_path):
    with pytest.raises(unswayed.UsageError, match="run_each"):
        unswayed.run(write_questions(tmp_path, 1), [STEADY, RESTLESS], out=tmp_path / "run")
