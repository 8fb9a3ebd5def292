"""Independent judges of a pass: interpreters, symbolic checkers and provers."""
