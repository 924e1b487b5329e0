import sys
from importlib.metadata import entry_points

import pytest

from evoframe import PluginError, RecipeError
from evoframe.registry import PluginWarning, Registry, registry

PLUGIN = """
from evoframe import hookimpl, operator

@operator("mutate")
def novel(rng, genomes): ...

@hookimpl
def evoframe_operators():
    return [novel]
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Installs a plugin named `alien`, which sorts before all of ours, and loads every plugin afresh."""

    def load(source):
        (tmp_path / "alien_plugin.py").write_text(source)
        (info := tmp_path / "alien-1.0.dist-info").mkdir()
        (info / "METADATA").write_text("Name: alien\nVersion: 1.0")
        (info / "entry_points.txt").write_text("[evoframe]\nalien = alien_plugin")
        monkeypatch.syspath_prepend(tmp_path)
        loaded = Registry()
        loaded.load_entry_points()
        return loaded

    yield load
    sys.modules.pop("alien_plugin", None)


def test_our_own_plugins_load_through_entry_points():
    assert not registry().faults
    assert set(registry().plugins) == entry_points(group="evoframe").names >= {"ifda", "gep", "formula"}


def test_our_own_plugins_would_pass_as_strangers_with_no_clash():
    checked = Registry()
    for point in entry_points(group="evoframe"):
        checked.register(point.name, point.load())
    assert not checked.faults
    assert set(checked.operators) == set(registry().operators)


def test_a_stranger_s_plugin_loads_the_same_way(install):
    loaded = install(PLUGIN)
    assert (loaded.operators.plugin_of("novel"), loaded.operators["novel"].role) == ("alien", "mutate")
    assert not loaded.faults


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import no_such_library", "no_such_library"),
        ("def broken(", "SyntaxError"),
        ("raise SystemExit(3)", "SystemExit"),
        (PLUGIN.replace("evoframe_operators", "evoframe_operator"), "unknown hook 'evoframe_operator'"),
        (PLUGIN.replace("@hookimpl", ""), "evoframe_operators needs @hookimpl"),
        (PLUGIN.replace("operators()", "operators(config)"), "config"),
        (PLUGIN.replace('"mutate"', '"mutat"'), "did you mean 'mutate'"),
        (PLUGIN.replace('@operator("mutate")', ""), "has no name; label it"),
        (
            PLUGIN.replace("[novel]", "[novel, operator('mate')(novel.function)]"),
            "two parts are named 'novel'",
        ),
        (PLUGIN + "@hookimpl\ndef evoframe_recipes():\n    return 1 / 0", "ZeroDivisionError"),
    ],
)
def test_a_broken_plugin_is_named_and_left_out_whole_and_the_others_work(install, source, cause):
    loaded = install(source)
    (fault,) = loaded.faults
    assert "plugin 'alien'" in fault and cause in fault
    assert loaded.plugins == registry().plugins and set(loaded.operators) == set(registry().operators)
    with pytest.raises(RecipeError, match=r"unknown operator 'novel'.*plugin 'alien' failed"):
        loaded.operators.find("novel")


def test_a_clash_names_both_plugins_and_never_changes_what_a_name_means(install):
    loaded = install(PLUGIN.replace("[novel]", "{'tournament': novel, 'novel': novel}"))
    (fault,) = loaded.faults
    assert all(word in fault for word in ("'alien'", "'tournament'", "'classic'"))
    assert loaded.operators["tournament"] is registry().operators["tournament"]
    assert "novel" in loaded.operators


def test_a_part_of_the_wrong_kind_names_its_plugin(install):
    with pytest.raises(PluginError, match="plugin 'alien': 'novel' is not a valid operator"):
        install(PLUGIN.replace("[novel]", "{'novel': print}")).operators.find("novel")


def test_a_fault_is_a_warning(install):
    install("raise RuntimeError('no licence')")
    with pytest.warns(PluginWarning, match="'alien'.*no licence"):
        registry.__wrapped__()
