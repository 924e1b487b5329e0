"""The `evoframe` command. Each subcommand is the function of that name in the module of that name."""

import atexit
import gc
import warnings
from importlib import import_module
from typing import Any

import click

from evoframe.errors import EvoframeError, InfeasibleWarning, unknown

# The summaries stand here so that `--help` imports no command.
COMMANDS = {
    "fit": "Find the formula, or another model, behind a table.",
    "predict": "Apply a saved model to a table.",
    "export": "Write a saved formula as code, LaTeX or a spreadsheet formula.",
    "run": "Optimise a Python function of your own.",
    "resume": "Continue or extend a run from its checkpoints.",
    "compare": "Compare recipes over problems and seeds.",
    "recipes": "List the recipes, or print one.",
    "plugins": "List every part that the plugins supply.",
}
_OBJECTS_BEFORE_COLLECTING = 500_000
"""More than the imports and a small fit make."""


class LazyCommands(click.Group):
    """Imports a command when it is asked for, and reports a user's mistake as one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            command: click.Command = getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)
            return command
        if not ctx.resilient_parsing and not cmd_name.startswith("-"):
            ctx.fail(unknown("command", cmd_name, COMMANDS))
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        # Searching Numba's many objects for garbage, as it loads and at exit, would slow every command.
        gc.set_threshold(_OBJECTS_BEFORE_COLLECTING)
        atexit.register(gc.freeze)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", InfeasibleWarning)  # here it is an error
                warnings.showwarning = lambda message, *_, **__: click.echo(f"Warning: {message}", err=True)
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when a reader such as `head` has had enough
        except EvoframeError as error:
            raise click.ClickException(str(error)) from None
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{where}{error.strerror or error}") from None


@click.group(cls=LazyCommands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="evoframe", prog_name="evoframe")
def main() -> None:
    """Give it a table of measurements, get back the formula behind it."""
