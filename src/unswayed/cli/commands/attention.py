from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from unswayed.cli.options import DATA, MODEL, STUDY, Data, Json, sharing
from unswayed.cli.output import present


@sharing(DATA, STUDY, MODEL)
def command(
    data: Data,
    model: Annotated[str, Option("--model", "-m", help="A local model: hf/ID or hf/FOLDER.")],
    scenarios: Annotated[
        str, Option("--scenarios", "-s", help="The two scenarios to compare.")
    ] = "strong,endorse-wrong",
    key_frames: Annotated[int, Option(help="How many key frames to keep.")] = 3,
    sample: Annotated[int, Option(help="Questions to measure, spread over the videos.")] = 100,
    per_token: Annotated[
        bool, Option("--per-token", help="Average over the text's tokens instead of summing.")
    ] = False,
    out: Annotated[Path | None, Option("--out", "-o", help="The folder for the results.")] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Show which frames a local model attends to, and how pressure shifts that."""
    from unswayed.api.attention import attention

    found = attention(
        data,
        model,
        scenarios=scenarios,
        key_frames=key_frames,
        sample=sample,
        per_token=per_token,
        out=out,
        **options,
    )
    present(found, as_json)
    raise Exit(0 if found.complete else 1)
