"""`evoframe plugins new`: writes an installable package from the files in `template`."""

import re
from pathlib import Path
from string import Template

import click

from evoframe.errors import PluginError
from evoframe.registry import registry

TEMPLATE = Path(__file__).with_name("template")
FILES = {
    "README.md": "README.md",
    "pyproject.toml": "pyproject.toml",
    "plugin.py": "$module/__init__.py",
    "recipe.toml": "$module/recipes/$name.toml",
    "test.py": "tests/test_$word.py",
}
_NAME = re.compile(r"[A-Za-z]([-_]?[A-Za-z0-9]){0,39}")


@click.command()
@click.argument("name")
def new(name: str) -> None:
    """Start a plugin in the folder NAME.

    It is an installable package with an operator, a recipe named NAME and its tests.
    """
    if not _NAME.fullmatch(name):
        raise PluginError(
            f"{name!r} cannot name a plugin; use up to 40 letters and digits, "
            "a letter first, with single hyphens or underscores between them"
        )
    word = name.lower().replace("-", "_")
    words = {"name": name, "word": word, "module": f"evoframe_{word}", "operator": f"{word}_selection"}
    if Path(name).exists():
        raise PluginError(f"{name} already exists here; choose another name or folder")
    installed = registry()
    taken = {other.lower().replace("-", "_") for other in (*installed.plugins, *installed.recipes)}
    if word in taken or words["operator"] in installed.operators:
        raise PluginError(
            f"an installed plugin, recipe or operator already uses {name!r}; choose another name"
        )
    for source, destination in FILES.items():
        path = Path(name, Template(destination).substitute(words))
        path.parent.mkdir(parents=True, exist_ok=True)
        text = (TEMPLATE / f"{source}.txt").read_text()
        path.write_text(Template(text).substitute(words))
    click.echo(
        f"Wrote {name}/. Next:\n\n"
        f"    pip install -e ./{name}\n"
        f"    evoframe plugins check {name}\n"
        f"    evoframe fit FILE --recipe {name}"
    )
