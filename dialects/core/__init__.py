"""What MLIR's core dialects have and xDSL's lack, or define too narrowly.

Each file is named for its dialect, and lists its classes in `DIALECT`. Our reader takes them in
place of xDSL's of the same names; no context is changed.
"""
