"""MLIR's syntax, where xDSL's parser does not take it.

Each file is named for its dialect, and fills a `Syntax` that it calls `SYNTAX`.
"""
