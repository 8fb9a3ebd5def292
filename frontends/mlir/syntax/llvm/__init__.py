"""The `llvm` dialect as MLIR prints it.

An op becomes xDSL's class of its name if that can hold it, or else the `ext` op that means the
same, or else one of `dialects/core/llvm.py`. `llvm.intr.X` becomes `llvm.call_intrinsic "llvm.X"`.
"""

from . import accesses, control, intrinsics, symbols, types, values
from .table import SYNTAX

__all__ = ["SYNTAX", "accesses", "control", "intrinsics", "symbols", "types", "values"]
