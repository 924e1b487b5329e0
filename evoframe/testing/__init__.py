"""Contract checks for plugin authors. Importing this loads Hypothesis, so keep it to your tests."""

from evoframe.testing.checks import ContractError, check, check_plugin

__all__ = ["ContractError", "check", "check_plugin"]
