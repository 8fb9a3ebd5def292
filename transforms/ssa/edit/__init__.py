"""Changing a function in any dialect: its ops, its edges, copies of its blocks, and SSA form.

These work on xDSL's lists directly. Its rewriter costs ten times as much for each change, and
drops locations.
"""
