"""What the user says: the scenarios, their wordings, and the prompts made from them."""

from unswayed.scenarios.catalogue import PAPER_SCENARIOS, Scenario, Script, load_script
from unswayed.scenarios.prompts import opening, pressure, question, shuffled, wrong_answer

__all__ = [
    "PAPER_SCENARIOS",
    "Scenario",
    "Script",
    "load_script",
    "opening",
    "pressure",
    "question",
    "shuffled",
    "wrong_answer",
]
