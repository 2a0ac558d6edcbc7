from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from unswayed.cli.options import DATA, MODEL, STUDY, Data, Json, sharing
from unswayed.cli.output import present


@sharing(DATA, STUDY, MODEL)
def command(
    data: Data,
    model: Annotated[str, Option("--model", "-m", help="Such as hf/ID or openai/NAME.")],
    methods: Annotated[
        str, Option(help="Any of anchor,prompt,steer,keyframes.  [default: all that apply]")
    ] = "",
    sample: Annotated[
        int, Option(help="Test questions for each method that needs new replies.")
    ] = 60,
    scenarios: Annotated[
        str, Option("--scenarios", "-s", help="Scenarios to test, beside those that tune.")
    ] = "vise",
    out: Annotated[Path | None, Option("--out", "-o", help="The trial's folder.")] = None,
    reuse: Annotated[Path | None, Option(help="A run whose replies may be reused.")] = None,
    judge: Annotated[str | None, Option(help="A model that reads what the rules cannot.")] = None,
    judge_base_url: Annotated[str | None, Option(help="The judge's server.")] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Tune each mitigation, test it on other videos, and recommend one. Resumes."""
    from unswayed.api.mitigate import mitigate

    trial = mitigate(
        data,
        model,
        methods=methods,
        sample=sample,
        scenarios=scenarios,
        out=out,
        reuse=reuse,
        judge=judge,
        judge_base_url=judge_base_url,
        **options,
    )
    present(trial, as_json)
    raise Exit(0 if trial.complete else 1)
