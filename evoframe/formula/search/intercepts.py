"""Log-odds always have a fitted intercept. It only reflects how common a class is, so no value is special."""

from evoframe.formula.tree import Call, Constant, Tree, call


def with_intercept(tree: Tree) -> Tree:
    return _freed(tree) or call("add", tree, Constant(0.0))


def _freed(tree: Tree) -> Tree | None:
    """The sum with its constant term free to be fitted; None if it has no such term."""
    match tree:
        case Constant(value, _):
            return Constant(value)
        case Call("add" | "sub" as name, (left, right)):
            if freed := _freed(right):
                return call(name, left, freed)
            if freed := _freed(left):
                return call(name, freed, right)
    return None
