"""Changing a function in any dialect: its ops, its edges, copies of its blocks, and SSA form.

Each edit goes through the rewriter of the pattern that is running.
"""
