"""Compiling a module a few functions at a time: on all cores, and only those that have changed.

| File | Job |
|---|---|
| `compiling` | Finds the pass from which on that can be done |
| `parts` | Cuts a module into small ones |
| `fingerprints` | Digests of IR |
| `in_parts` | Takes each part through the late passes, and joins their assembly |
| `code_cache` | Keeps the assembly of parts and of whole files between builds |
| `dependencies` | What a user's own code has read, for that cache |
"""
