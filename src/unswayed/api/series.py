"""What `mitigate` and `attention` share: several runs of one model, under one folder."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from unswayed.analysis.saved import Saved
from unswayed.errors import RunStopped
from unswayed.models import Model
from unswayed.rendering import files
from unswayed.rendering.documents import Section
from unswayed.running.interrupts import run_until_interrupted

log = logging.getLogger(__name__)


@contextmanager
def series_of_runs(model: Model, folder: Path) -> Iterator[None]:
    """A stop in any of the runs names the whole folder, since that is what resumes."""
    try:
        yield
    except RunStopped as stop:
        raise RunStopped(stop.reason, folder) from stop
    except KeyboardInterrupt:
        raise RunStopped("Interrupted.", folder) from None
    finally:
        run_until_interrupted(model.close())


def publish(findings: Saved, document: Section, folder: Path) -> None:
    findings.save(folder)
    files.save(document, folder / "report")
    log.info("The tables and figures are in %s.", folder / "report")
