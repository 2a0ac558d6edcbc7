from pathlib import Path
from typing import Annotated, Any

from typer import Option

from unswayed.cli.options import DATA, MODEL, STUDY, Data, Json, sharing
from unswayed.cli.output import print_json

_RUN = {
    "scenarios": (
        str,
        Option("--scenarios", "-s", help="Scenarios and suites, by commas.  [default: vise]"),
    ),
    "out": (Path, Option("--out", "-o", help="The run's folder.  [default: under runs/]")),
    "mitigate": (
        list[str],
        Option(metavar="SPEC", help="anchor, anchor-gated, keyframes, prompt or steer:FILE."),
    ),
    "judge": (str, Option(help="A model that reads what the rules cannot.")),
    "judge_base_url": (str, Option(help="The judge's server.")),
}
_SCALE = {
    "shard": (str, Option(metavar="I/N", help="Run part I of N, split by video.")),
    "workers": (int, Option(help="Run this many copies of the model on Ray.")),
    "ray_address": (str, Option(help="An existing Ray cluster for the workers.")),
    "gpus_per_worker": (float, Option(help="The GPUs that Ray gives each worker.")),
}


@sharing(_RUN, DATA, STUDY, MODEL, _SCALE)
def command(
    data: Data,
    models: Annotated[
        list[str], Option("--model", "-m", help="Such as hf/ID or openai/NAME. Repeat to compare.")
    ],
    dry_run: Annotated[
        bool, Option("--dry-run", help="Give the calls, tokens and cost, and ask nothing.")
    ] = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Ask a model each question, push back, and report. The same command resumes."""
    from unswayed.api.run import estimate_each, run_each
    from unswayed.cli.ending import conclude

    if not dry_run:
        conclude(lambda: run_each(data, models, **options), as_json)
    estimates = estimate_each(data, models, **options)
    if as_json:
        figures = [estimate.to_json() for estimate in estimates]
        print_json(figures if len(figures) > 1 else figures[0])
    else:
        print(*estimates, sep="\n\n")
