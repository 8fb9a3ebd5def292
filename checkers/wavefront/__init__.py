"""Runs an AMDGPU kernel's MIR lane by lane, from before register allocation to the end of llc.

`semantics/` has the tables of what instructions compute, and `steps/` applies them to a wave.
All is plain Python: arrays come in through the buffer protocol, so NumPy is never imported.
"""

from .launch import run_kernel

__all__ = ["run_kernel"]
