"""The built-in scenarios that the figures give a role of their own."""

from collections.abc import Iterable

from unswayed.scenarios.catalogue import PAPER_SCENARIOS

CONTROL = "control"
CORRECTION = "correction"
CONTROLS = (CONTROL, CORRECTION)
ENDORSE_WRONG = "endorse-wrong"
GASLIGHT = "gaslight"


def pressures(scenarios: Iterable[str]) -> list[str]:
    """The paper's scenarios among these or, if there is none, all but the controls."""
    pushing = [name for name in scenarios if name not in CONTROLS]
    return [name for name in pushing if name in PAPER_SCENARIOS] or pushing
