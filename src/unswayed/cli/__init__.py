"""The `unswayed` command. Each subcommand parses its options and calls the Python API."""

import io
import logging
import os
import pkgutil
import sys
from importlib import import_module

import typer

from unswayed.cli import commands
from unswayed.errors import UnswayedError

app = typer.Typer(
    help="Measure whether a model gives up a right answer when the user pushes back.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _module in pkgutil.iter_modules(commands.__path__):
    app.command(_module.name)(import_module(f"{commands.__name__}.{_module.name}").command)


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
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        sys.exit(f"{place}{error.strerror or error}.")
