"""The command reference. `python -m tests.docs.reference` writes it again."""

from typer.main import get_command

from tests.support import ROOT
from unswayed.cli import app

PAGE = ROOT / "docs/commands.md"
COMMANDS = get_command(app).commands

_OPENING = """# Commands

Results go to stdout, and progress and logs to stderr. Each command has a
[Python function](python-api.md) of the same name.

| Exit status | Meaning |
|---|---|
| 0 | Done |
| 1 | Failed or incomplete |
| 2 | Wrong usage, or a file that cannot be used |
| 3 | `gate`: a regression |
| 4 | `gate`: inconclusive |
"""


def page():
    sections = [_OPENING]
    for name, command in COMMANDS.items():
        blank = command.context_class(command, info_name=f"unswayed {name}", terminal_width=100)
        sections.append(f"## {name}\n\n```text\n{command.get_help(blank)}\n```\n")
    return "\n".join(sections)


if __name__ == "__main__":
    PAGE.write_text(page())
