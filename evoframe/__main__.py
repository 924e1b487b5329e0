"""`python -m evoframe` is the `evoframe` command."""

from evoframe.cli import main

if __name__ == "__main__":
    main(prog_name="evoframe")
