"""Java's runtime: the contract with generated code, the C code behind it, and the class library.

Nothing here imports xDSL, so the JIT can start without it.
"""
