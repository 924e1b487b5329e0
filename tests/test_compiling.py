import importlib
import sys

import numpy as np
import pytest

from evoframe import compiling
from evoframe.compiling import announce_compiling, compile_seconds, kernel

CALLER = """
from evoframe.compiling import kernel
from callee import scaled
from settings import OFFSET

@kernel
def compute(x):
    return scaled(x) + OFFSET
"""
CALLEE = "from evoframe.compiling import inner\n\n@inner\ndef scaled(x):\n    return {} * x\n"


def test_disk_cache_follows_exactly_what_a_kernel_uses(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "caller.py").write_text(CALLER)

    def start_afresh(factor, settings):
        (tmp_path / "callee.py").write_text(CALLEE.format(factor))
        (tmp_path / "settings.py").write_text(settings)
        compiling._digest.cache_clear()
        importlib.invalidate_caches()
        announced = []
        with announce_compiling(lambda: announced.append(True)):
            value = importlib.import_module("caller").compute(10)
        for name in ("caller", "callee", "settings"):
            del sys.modules[name]
        return value, len(announced)

    before = compile_seconds()
    assert start_afresh(2, "OFFSET = 1") == (21, 1)
    assert compile_seconds() > before
    assert start_afresh(2, "OFFSET = 1\nUNRELATED = 5") == (21, 0)
    assert start_afresh(3, "OFFSET = 1") == (31, 1)
    assert start_afresh(3, "OFFSET = 2") == (32, 1)


@pytest.mark.parametrize("failing", ["_CacheLocator.ensure_cache_path", "IndexDataCacheFile.save"])
def test_kernels_work_where_nothing_can_be_written(monkeypatch, failing):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(f"numba.core.caching.{failing}", refuse)

    @kernel(inline="always")
    def ratio(a, b):
        return a / b

    assert ratio(1.0, 0.0) == np.inf
    assert np.isnan(ratio(0.0, 0.0))
