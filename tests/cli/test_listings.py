"""`--help`, `recipes` and `plugins`."""

import subprocess
import sys
import tomllib
from importlib import import_module

from click.testing import CliRunner

from evoframe import load_recipe
from evoframe.cli import COMMANDS, main
from evoframe.registry import Registry, registry


def output(*arguments):
    done = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert done.exit_code == 0
    return done.stdout


def test_help_lists_the_commands_without_importing_numpy():
    script = "import sys; from evoframe.cli import main; main(['--help'], standalone_mode=False)"
    text = subprocess.check_output(
        [sys.executable, "-c", f"{script}; print('numpy' in sys.modules)"], text=True
    )
    assert all(f"  {name} " in text for name in COMMANDS)
    assert text.split()[-1] == "False"


def test_every_recipe_is_listed():
    listed = output("recipes")
    assert {line.split()[0] for line in listed.splitlines()[1:]} == set(registry().recipes)
    assert "BROKEN" not in listed


def test_a_printed_recipe_is_the_same_recipe():
    printed = tomllib.loads(output("recipes", "ifda-2", "--set", "population.size=7"))
    assert load_recipe(printed).table == load_recipe("ifda-2", {"population.size": 7}).table


def test_every_part_is_listed_with_its_parameters_and_speed():
    listed = output("plugins")
    names = {line.split("  ")[0] for line in listed.splitlines()}
    assert all(names >= set(catalogue) for catalogue in registry().catalogues.values())
    assert "BROKEN" not in listed
    stock = listed.partition("\ndeap.selTournament ")[2].partition("\ndeap.")[0]
    assert "slow path" in stock
    assert "tournsize=3" in stock


def test_broken_plugins_and_parts_are_named(monkeypatch):
    installed = Registry()
    installed.operators.add("odd", {"shuffle": "not an operator"})
    installed.faults.append("plugin 'bad' failed to load")
    monkeypatch.setattr(import_module("evoframe.cli.plugins"), "registry", lambda: installed)
    listed = output("plugins")
    assert "BROKEN: plugin 'odd': 'shuffle' is not a valid operator" in listed
    assert "BROKEN: plugin 'bad' failed to load" in listed
