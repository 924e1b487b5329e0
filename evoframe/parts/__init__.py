"""The contracts that plugins implement: operators, fitnesses, representations, problems and models."""
