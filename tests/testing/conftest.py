import pytest

from evoframe import hookimpl
from evoframe.registry import registry


@pytest.fixture
def install():
    """Registers parts as the plugin "mine", for one test."""

    def register(**parts):
        hooks = {f"evoframe_{kind}": hookimpl(lambda found=found: found) for kind, found in parts.items()}
        registry().register("mine", type("Plugin", (), {k: staticmethod(v) for k, v in hooks.items()})())

    yield register
    registry.cache_clear()
