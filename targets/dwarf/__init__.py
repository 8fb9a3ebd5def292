"""Debug information: which source line each instruction is for, and in which inlined call.

`lines` reads that off a function's locations, as `.loc` directives from which the assembler makes
`.debug_line`. `entries` writes the sections that describe the functions.
"""
