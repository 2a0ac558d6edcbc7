"""The `unswayed` command. Each subcommand parses its options and calls the Python API."""

import io
import logging
import os
import sys
from importlib import import_module

import typer

from unswayed.cli.options import StrictCommand
from unswayed.errors import UnswayedError

_COMMANDS = (
    "demo run import_log check report audit export compare gate "
    "train mitigate attention curate synth merge"
)

app = typer.Typer(
    help="Measure whether a model gives up a right answer when the user pushes back.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for _name in _COMMANDS.split():
    # `import` is a keyword, so no module can have that name.
    _register = app.command(_name.removesuffix("_log"), cls=StrictCommand)
    _register(import_module(f"unswayed.cli.commands.{_name}").command)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    log = logging.getLogger("unswayed")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    try:
        app(prog_name="unswayed")
    except UnswayedError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_status)
    except UnicodeEncodeError as error:
        if sys.getfilesystemencoding() == "utf-8":
            raise
        sys.exit(f"This locale cannot write {error.object!a}. Set PYTHONUTF8=1, and try again.")
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        sys.exit(f"{place}{error.strerror or error}.")
