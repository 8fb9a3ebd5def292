"""What instructions compute, as tables to read beside AMD's ISA manuals.

A key is LLVM's name for an opcode without its encoding's suffix. That is the name in the manuals
for gfx9, where later ones have changed it. Nothing here knows of registers or modifiers.
"""
