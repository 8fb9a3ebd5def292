"""The code selector, and the code generator that makes Java's object model explicit."""

from .framework import (
    CodeGenerator,
    GraphCallbacks,
    InstructionCallbacks,
    MethodCallbacks,
    VariableCallbacks,
    select_code,
)

__all__ = [
    "CodeGenerator",
    "GraphCallbacks",
    "InstructionCallbacks",
    "MethodCallbacks",
    "VariableCallbacks",
    "select_code",
]
