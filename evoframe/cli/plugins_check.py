"""`evoframe plugins check`: the checks of `evoframe.testing`, without pytest."""

import warnings
from tempfile import TemporaryDirectory

import click
lazy from hypothesis.configuration import set_hypothesis_home_dir

from evoframe.registry import PluginWarning, registry
lazy from evoframe.testing.checks import EXAMPLES, Checker


@click.command()
@click.argument("name", required=False)
@click.option(
    "--examples",
    type=click.IntRange(min=1),
    metavar="N",
    help="Examples for each check.  [default: 50 for one plugin, 5 for all]",
)
def check(name: str | None, examples: int | None) -> None:
    """Check the installed plugin NAME, or every one."""
    with warnings.catch_warnings(action="ignore", category=PluginWarning):
        installed = registry()
    names = [name] if name else [*installed.plugins, *installed.unloaded]
    checker = Checker(examples or (EXAMPLES if name else 5))
    passed = failed = 0
    with TemporaryDirectory() as scratch:
        set_hypothesis_home_dir(scratch)  # or it leaves a folder where the user stands
        for plugin in names:
            for verdict in checker.plugin(plugin):
                click.echo(verdict)
                passed, failed = passed + (not verdict.breach), failed + bool(verdict.breach)
    click.echo(f"{passed} passed, {failed} failed")
    if failed:
        raise SystemExit(1)
