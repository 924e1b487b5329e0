"""A saved model holds no code, so it names the plugin that supplies each of its primitives."""

from collections.abc import Sequence

from evoframe.errors import PluginError
from evoframe.formula.knowledge.vocabulary import PrimitiveSource, as_primitive
from evoframe.formula.primitives import OPCODES, PrimitiveSet
from evoframe.formula.results.formula import Formula
from evoframe.formula.tree import primitives_in
from evoframe.registry import registry


def primitive_plugins(formulas: Sequence[Formula]) -> dict[str, str | None]:
    """For saving: the plugin of each primitive that is not built in; None if it was passed to the fit."""
    own = {name: formula.primitives[name] for formula in formulas for name in primitives_in(formula.tree)}
    catalogue = registry().primitives

    def plugin_of(name: str) -> str | None:
        is_installed = name in catalogue and catalogue[name].value is own[name].value
        return catalogue.plugin_of(name) if is_installed else None

    return {name: plugin_of(name) for name in sorted(own.keys() - OPCODES.keys())}


def saved_primitives(plugins: dict[str, str | None], given: Sequence[PrimitiveSource]) -> PrimitiveSet:
    """The given primitives and the installed ones. A namesake from elsewhere may be another function."""
    catalogue, own = registry().primitives, {p.name: p for p in map(as_primitive, given)}
    for name, plugin in plugins.items():
        if name not in own and plugin is None:
            raise PluginError(
                f"it uses the primitive {name!r}, which was passed to the fit directly; "
                "give it again with load_model(path, primitives=[...])"
            )
        if name not in own and catalogue.plugin_of(name) != plugin:
            raise PluginError(f"it uses the primitive {name!r}; install the plugin {plugin!r}")
    return PrimitiveSet({**catalogue, **own}.values())
