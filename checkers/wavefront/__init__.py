"""Runs an AMDGPU kernel lane by lane, at any point from SGPR allocation to LLVM's prologue."""

from .interpreter import run_kernel

__all__ = ["run_kernel"]
