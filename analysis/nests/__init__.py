"""Nests of loops with affine bounds and subscripts.

`tree` is their form, which `reading` makes of `affine` and `scf` loops and `structured` of `linalg`
ops. `dependences` says which of their iterations may touch one element, by way of `inequalities`.
"""
