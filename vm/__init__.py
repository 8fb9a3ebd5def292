"""The tiered JIT. `VirtualMachine` runs Java in this process.

Nothing here imports xDSL until the first method goes to OPT.
"""

from .machine import JavaException, VirtualMachine
from .options import Mode, Options

__all__ = ["JavaException", "Mode", "Options", "VirtualMachine"]
