"""The ``flockmap`` command.

Each module in `commands` is one command, named after the module. It defines `command` and `PANEL`, and imports
anything heavy inside `command`, so that ``--help`` stays quick.
"""

import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from ..domain.errors import FlockmapError, ServiceError
from ..domain.garbage import collect_garbage_rarely
from . import commands
from .option_groups import spread

PANELS = ("Collect", "Analyse", "Share", "Manage", "Run the services")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"flockmap {version('flockmap')}")
        raise typer.Exit


def _introduction(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Find the hidden communities in a social-media discussion. `flockmap demo` shows the whole path."""
    from .console import log_as_text

    log_as_text()


def build_app(only: str | None = None) -> typer.Typer:
    """Return the application. If `only` names a command, the others are not loaded."""
    app = typer.Typer(
        callback=_introduction,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    found = {
        each.name.strip("_").replace("_", "-"): each.name for each in pkgutil.iter_modules(commands.__path__)
    }
    wanted = [only] if only in found else found
    modules = {name: import_module(f".{found[name]}", commands.__name__) for name in wanted}
    for name, module in sorted(modules.items(), key=lambda item: PANELS.index(item[1].PANEL)):
        app.command(name, rich_help_panel=module.PANEL)(spread(module.command))
    return app


def main() -> None:
    collect_garbage_rarely()
    # Names and hashtags are in any script, and a pipe on Windows is not.
    sys.stdout.reconfigure(errors="backslashreplace")  # pyright: ignore[reportAttributeAccessIssue]
    try:
        build_app(next(iter(sys.argv[1:]), None))(prog_name="flockmap")
    except Exception as error:
        if (explained := _explained(error)) is None:
            raise
        from .console import say

        say(f"Error: {explained}", style="red")
        sys.exit(explained.exit_code)


def _explained(error: Exception) -> FlockmapError | None:
    """Return the error to show without a traceback, or None for a fault of our own."""
    if isinstance(error, FlockmapError):
        return error
    if isinstance(error, MemoryError):
        return ServiceError(
            "This needs more memory than the machine has. Try a shorter period or one relation."
        )
    server = {"pymongo": "MongoDB", "redis": "Redis"}.get(type(error).__module__.partition(".")[0])
    if server == "MongoDB":
        from ..storage.access import as_read_only

        if refusal := as_read_only(error):
            return refusal
    if server:
        cause = str(error).partition(", Timeout:")[0][:300]
        return ServiceError(f"{server} failed: {cause}. Check that it is running, and repeat the command.")
    return None
