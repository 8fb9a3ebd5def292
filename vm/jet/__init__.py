"""JET, the baseline compiler: two passes from bytecode to machine code, with no IR.

The first pass is `frontends.java.flow`, which OPT shares. The second walks the blocks and keeps a
model of the operand stack (`frame`), so most values never touch their stack slot.
"""

from .compiler import compile_method

__all__ = ["compile_method"]
