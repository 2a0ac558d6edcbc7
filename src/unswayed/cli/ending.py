"""How a command that made runs ends: their figures, where they are, and the exit status."""

import logging
from collections.abc import Callable, Sequence
from typing import NoReturn

from typer import Exit

from unswayed.api.compare import compare
from unswayed.api.results import Run
from unswayed.cli.output import present, print_json
from unswayed.errors import RunStopped, UnswayedError
from unswayed.rendering.text import one_line

log = logging.getLogger(__name__)


def conclude(work: Callable[[], Sequence[Run]], as_json: bool) -> NoReturn:
    try:
        runs = work()
    except RunStopped as stop:
        try:
            partial = Run(stop.folder)
        except UnswayedError:
            raise stop from None
        if as_json or partial.summary.accuracy.n:
            _present([partial], as_json)
        raise
    _present(runs, as_json)
    for run in runs:
        for problem in run.problems if as_json else ():
            if problem.cause:
                log.warning("%s", one_line(f"{problem.trials} trials: {problem.cause}"))
        log.info("The report is %s", run.page())
    raise Exit(0 if all(run.complete for run in runs) else 1)


def _present(runs: Sequence[Run], as_json: bool) -> None:
    if len(runs) == 1:
        present(runs[0], as_json)
    elif as_json:
        comparison = compare(*runs).to_json()
        print_json({"runs": [run.to_json() for run in runs], "comparison": comparison})
    else:
        for each in (*runs, compare(*runs)):
            each.show()
