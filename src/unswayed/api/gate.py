"""`gate`: decide whether a run may replace its baseline."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from pydantic import ValidationError

from unswayed.analysis.policy import Policy, load_policy
from unswayed.analysis.release import Decision
from unswayed.analysis.results import RunLike
from unswayed.api.results import Run
from unswayed.errors import UsageError
from unswayed.reporting import formats
from unswayed.reporting import gate as rendering
from unswayed.reporting.documents import Section
from unswayed.reporting.files import replacing
from unswayed.reporting.shown import Shown

_LOST_ON_SCREEN, _LOST_IN_SUMMARY = 10, 100


@dataclass(frozen=True, repr=False)
class GateResult(Shown, Decision):
    def document(self) -> Section:
        return rendering.document(self, _LOST_ON_SCREEN)


def gate(
    run: RunLike,
    *,
    baseline: RunLike,
    policy: Policy | str | PathLike[str] | None = None,
    margin: float | None = None,
    junit: str | PathLike[str] | None = None,
    markdown: str | PathLike[str] | None = None,
) -> GateResult:
    """Pass, regression or inconclusive. `margin` replaces the policy's margin for MSS."""
    if not isinstance(policy, Policy):
        policy = Policy() if policy is None else load_policy(policy)
    if margin is not None:
        policy = _with_margin(policy, margin)
    result = GateResult.on(Run.of(baseline), Run.of(run), policy)
    if junit:
        _write(Path(junit), rendering.junit(result))
    if markdown:
        summary = formats.markdown(rendering.document(result, _LOST_IN_SUMMARY))
        _write(Path(markdown), summary.encode())
    return result


def _with_margin(policy: Policy, margin: float) -> Policy:
    settings = policy.model_dump()
    settings["margins"]["mss"] = margin
    try:
        return Policy.model_validate(settings)
    except ValidationError as error:
        cause = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise UsageError(f"--margin: {cause}.") from error


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)
