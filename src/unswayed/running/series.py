"""Several runs of one cast inside one folder, as `mitigate` makes them."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

from unswayed.errors import UnswayedError
from unswayed.models import Model
from unswayed.running.cast import Cast
from unswayed.running.probing import Rehearsal
from unswayed.running.provenance import Inquiry, Provenance, Series
from unswayed.running.record import Role, speaker_key
from unswayed.running.runner import resumable_in
from unswayed.running.store import FILE_NAME, PAGE_NAME, reading_store
from unswayed.running.study import Study
from unswayed.running.writer import locked
from unswayed.scenarios import Script
from unswayed.text import counted

log = logging.getLogger(__name__)


@contextmanager
def series(
    study: Study,
    cast: Cast,
    folder: Path,
    ends_with: str,
    reuse: Sequence[Path] = (),
    scripts: Sequence[Script] = (),
) -> Iterator[None]:
    """Hold the folder's lock, and check the models once for all the runs.

    `ends_with` names the file that only a finished series has. `scripts` are those of its runs,
    where they are not the study's own.
    """
    with locked(folder), resumable_in(folder):
        files = sorted(folder.rglob(FILE_NAME), key=lambda file: -file.stat().st_mtime_ns)
        runs = [f.parent for f in files if "earlier" not in f.relative_to(folder).parts]
        with ExitStack() as stack:
            stores = []
            for run in runs:
                try:
                    stores.append(stack.enter_context(reading_store(run)))
                except UnswayedError:
                    continue  # It never began, or running in it will name its fault.
            lenders = {path: stack.enter_context(reading_store(path)) for path in reuse}
            inquiry = Inquiry(Rehearsal.of(study, scripts), cast, folder, stores, lenders)
            finished = (folder / ends_with).exists()
            work = inquiry.findings(
                inquiry.descriptions(), "finished" if finished else "interrupted"
            )
            found = cast.loop.run(work)
            keys = {record.key() for store in stores if (record := store.record())}
        for own in found.values():
            if own.changed:
                raise own.refusal(folder)
        if finished and speaker_key(Role.TESTED, found[Role.TESTED].description) not in keys:
            _put_away(folder, [ends_with, "report", PAGE_NAME])
        checked = sum(own.tally.checked for own in found.values())
        cast.series = shared = Series(found)
        yield
    asked, reused = shared.asked, shared.reused
    check = f" {counted(checked, 'more call')} checked which model answers." * bool(checked)
    log.info(
        "Asked for %s, and reused %s.%s", counted(asked, "reply", "replies"), f"{reused:,}", check
    )


@contextmanager
def standing_in(model: Model, cast: Cast) -> Iterator[None]:
    """Test a model that is known by its weights in place of the series' own, one in memory."""
    assert cast.series
    found = cast.series.found
    usual = cast.tested, found[Role.TESTED]
    found[Role.TESTED] = Provenance(model.description)
    cast.release()
    try:
        with cast.testing(model):
            yield
    finally:
        cast.models[Role.TESTED], found[Role.TESTED] = usual


def _put_away(folder: Path, names: Sequence[str]) -> None:
    """Another model's findings must not pass for this one's, should it be interrupted."""
    place = next(each for n in count(1) if not (each := folder / "earlier" / str(n)).exists())
    place.mkdir(parents=True)
    for path in (folder / name for name in names):
        if path.exists():
            path.rename(place / path.name)
