from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from unswayed.cli.options import DATA, MODEL, STUDY, Data, sharing


@sharing(DATA, STUDY, MODEL)
def command(
    data: Data,
    model: Annotated[str, Option("--model", "-m", help="Such as hf/ID or openai/NAME.")],
    scenarios: Annotated[
        str, Option("--scenarios", "-s", help="Scenarios and suites, separated by commas.")
    ] = "vise",
    out: Annotated[Path | None, Option("--out", "-o", help="The run's folder.")] = None,
    judge: Annotated[str | None, Option(help="A model that reads what the rules cannot.")] = None,
    judge_base_url: Annotated[str | None, Option(help="The judge's server.")] = None,
    **options: Any,
) -> None:
    """Ask a model each question, push back, and report. The same command resumes."""
    from unswayed.api.run import run

    results = run(
        data,
        model,
        scenarios=scenarios,
        out=out,
        judge=judge,
        judge_base_url=judge_base_url,
        **options,
    )
    print(results.table)
    raise Exit(0 if results.complete else 1)
