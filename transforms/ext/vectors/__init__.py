"""Vectors at the middle level, from any length and lane type down to what a CPU has.

`unit` describes a CPU. `signatures` passes vectors as its C ABI does, `long` turns the longest into
loops, and `splitting` cuts the rest into registers and scalars, with the patterns of `arranging`,
`computing` and `memory`. `spellings` and `folds` come before all that.
"""
