from importlib.metadata import distribution

import pytest
from click.testing import CliRunner

from evoframe import PluginError, operator
from evoframe.cli import main
from evoframe.registry import registry
from evoframe.testing import ContractError, check_plugin

OURS = sorted(distribution("evoframe").entry_points.select(group="evoframe").names)
# One has hundreds of pairs to check, and the others run whole searches inside their operators.
FEWER_EXAMPLES = {"classic": 2, "piecewise": 3, "rates": 1}


@pytest.mark.parametrize("name", OURS)
def test_our_plugins_keep_their_contracts(name):
    check_plugin(name, examples=FEWER_EXAMPLES.get(name, 10))


@operator("mutate", suits="bits")
def sound(rng, genomes):
    return 1 - genomes


@operator("mutate", suits="bits")
def empty_handed(rng, genomes):
    pass


@operator("mutate", suits="no such kind")
def homeless(rng, genomes):
    return genomes


def test_every_fault_of_a_plugin_is_reported(install):
    install(
        operators={"homeless": homeless, "tournament": sound, "text": "?", "empty_handed": empty_handed},
        recipes={"orphan": {"extends": "nothing"}},
    )
    with pytest.raises(ContractError) as caught:
        check_plugin("mine", examples=1)
    assert [line for line in str(caught.value).splitlines() if line.startswith("FAIL")] == [
        "FAIL  plugin mine",
        "FAIL  operator homeless",
        "FAIL  operator text",
        "FAIL  operator empty_handed on bits",
        "FAIL  recipe orphan",
    ]


def test_an_unknown_plugin_is_refused_with_the_nearest_name():
    with pytest.raises(PluginError, match="did you mean 'classic'"):
        check_plugin("clasic")


def test_the_command_prints_each_verdict_and_fails_if_one_does(install):
    install(operators=[sound, empty_handed])
    result = CliRunner().invoke(main, ["plugins", "check", "mine", "--examples", "3"])
    assert result.exit_code == 1
    assert result.stdout.startswith("ok    operator sound on bits\nFAIL  operator empty_handed on bits\n")
    assert result.stdout.endswith("1 passed, 1 failed\n")


def test_a_plugin_that_does_not_load_fails(install, tmp_path, monkeypatch):
    (info := tmp_path / "lame-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: lame\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[evoframe]\nlame = no_such_module\n")
    monkeypatch.syspath_prepend(tmp_path)
    registry.cache_clear()
    result = CliRunner().invoke(main, ["plugins", "check", "lame"])
    assert result.exit_code == 1
    assert "No module named 'no_such_module'" in result.stdout
