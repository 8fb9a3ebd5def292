"""LLVM's promises that `llvm` ops have no property for. Only the validator reads them."""

POISON = "ext.poison"
"""On an undefined value: it is LLVM's `poison`, and not its `undef`."""
SAME_SIGN = "ext.samesign"
"""On a comparison: it is poison unless both operands have the same sign."""
NO_POISON = "llvm.noundef"
"""On a parameter or a result: behaviour is undefined if it is poison."""
