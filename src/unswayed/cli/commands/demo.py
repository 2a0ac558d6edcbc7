from pathlib import Path
from typing import Annotated, Any

from typer import Option

from unswayed.cli.options import MODEL, Json, sharing


@sharing({name: MODEL[name] for name in ("base_url", "device")})
def command(
    out: Annotated[
        Path, Option("--out", "-o", help="The folder for the clips and the run.")
    ] = Path("unswayed-demo"),
    model: Annotated[
        str | None, Option("--model", "-m", help="Another model than SmolVLM2-500M.")
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Draw a few clips, run a real small model on them, and report."""
    from unswayed.api.demo import demo
    from unswayed.cli.ending import conclude

    conclude(lambda: [demo(out, model, **options)], as_json)
