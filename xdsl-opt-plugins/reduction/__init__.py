"""`lowerdeck reduce`: the smallest valid program that a test still finds fault with.

A `Program` is one format's way to take parts out, `search` decides which parts to try, and
`trials` runs the test on each attempt.
"""
