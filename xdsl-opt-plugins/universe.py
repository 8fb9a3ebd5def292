"""Everything that the stock `xdsl-opt` gains. Nothing is imported until it is asked for."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from xdsl.universe import Universe

DIALECTS = {
    "ext": "ext:Ext",
    "mach": "mach:Mach",
    "rv": "rv:RV",
    "a64": "a64:A64",
    "lir": "lir:LIR",
    "gcn": "gcn:GCN",
    "hir": "hir:HIR",
}

FRONTENDS = {
    "mir": "mir:MIRFrontend",
    "sy": "sysy:SysYFrontend",
    "ll": "ll:LLFrontend",
    "class": "java.frontend:ClassFrontend",
    "jar": "java.frontend:JarFrontend",
}

TARGETS = {
    "mir": "mir:MIRTarget",
    "ll": "ll:LLTarget",
    "dot": "dot:DotTarget",
    "rv-asm": "rv_asm:RVAsmTarget",
    "a64-asm": "a64_asm:A64AsmTarget",
    "lir-asm": "lir_asm:LIRAsmTarget",
}

PASS_FAMILIES = (
    "sextw",
    "amdgpu",
    "tensor",
    "kernels",
    "core",
    "ssa",
    "loops",
    "ext",
    "hir",
    "codegen",
    "rv",
    "a64",
    "lir",
    "mach",
    "stock",
)
"""Subfolders of `transforms/`. Each maps its passes' names to `module:Class` in `PASSES`."""


def _factory(package: str, target: str) -> Callable[[], Any]:
    module, name = target.split(":")
    return lambda: getattr(import_module(f"lowerdeck.{package}.{module}"), name)


def _factories(package: str, table: dict[str, str]) -> dict[str, Callable[[], Any]]:
    return {name: _factory(package, target) for name, target in table.items()}


def _passes() -> dict[str, Callable[[], Any]]:
    passes: dict[str, Callable[[], Any]] = {}
    for family in PASS_FAMILIES:
        package = f"transforms.{family}"
        passes |= _factories(package, import_module(f"lowerdeck.{package}").PASSES)
    return passes


UNIVERSE = Universe(
    all_dialects=_factories("dialects", DIALECTS),
    all_passes=_passes(),
    all_targets=_factories("targets", TARGETS),
    all_frontends=_factories("frontends", FRONTENDS),
)
