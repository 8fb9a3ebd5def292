"""What the system's unwinder must be told of a function's invokes.

The unwinder gives a pad the preserved registers as they were at the call. Java's runtime, whose
functions have no personality, does not.
"""

PERSONALITY = "mach.personality"
"""On a function: the symbol of the routine that reads its table of call sites."""
EXCEPTION_TYPES = "mach.exception_types"
"""On a function: the types that its clauses name. A type's selector is its place, from one."""
CLAUSES = "mach.clauses"
"""On an invoke: those of its landing pad, as `ext.landing_pad` writes them."""
