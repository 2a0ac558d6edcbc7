from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from unswayed.cli.options import DATA, STUDY, Data, sharing
from unswayed.cli.output import present

_SHOWN = {name: option for name, option in STUDY.items() if name not in ("rounds", "repeats")}


@sharing(DATA, _SHOWN)
def command(
    data: Data,
    item: Annotated[
        str | None, Option(metavar="ID", help="Show this question's conversations and frames.")
    ] = None,
    picture: Annotated[Path | None, Option(help="Where to write that question's frames.")] = None,
    scenarios: Annotated[
        str, Option("--scenarios", "-s", help="The scenarios and suites to show.")
    ] = "vise",
    decode: Annotated[bool, Option(help="Decode every video and image.")] = True,
    as_json: Annotated[bool, Option("--json", help="Print the findings as JSON.")] = False,
    **options: Any,
) -> None:
    """List every problem in a dataset, and show what a model would be asked."""
    from unswayed.api.check import check

    found = check(data, item=item, picture=picture, scenarios=scenarios, decode=decode, **options)
    present(found, as_json)
    raise Exit(0 if found.ok else 1)
