"""`--only-function`: some functions with what they need.

Their callees become declarations. They and their variables become visible from outside, since a
pass must not conclude anything from the callers and the stores that are gone.

MIR and LLVM IR are cut as text, before they are read. So the rest costs no time, and may hold what
we cannot read.
"""
