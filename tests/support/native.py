"""Building and running code for each CPU."""

from pathlib import Path

import pytest
from lowerdeck.frontends.mlir import parse_mlir
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import emit, run_passes
from lowerdeck.runtime.toolchain import TOOLCHAINS, toolchain
from lowerdeck.transforms.codegen.pipeline import Codegen

from . import need, run

ZICOND = Path(__file__).with_name("zicond.c")
TARGETS = sorted(TOOLCHAINS)
each_target = pytest.mark.parametrize("target", TARGETS)


def tools_for(target):
    """The toolchain, or a skip."""
    tools = toolchain(target)
    need(*(["cc"] if tools.is_host else [f"{tools.triple}-gcc", f"qemu-{target}"]))
    return tools


def assembly_of(module, target, optimize=True):
    """What the back end alone, with its checker on, makes of a module or of its text."""
    if isinstance(module, str):
        module = parse_mlir(new_context(), module.encode(), "test.mlir")
    codegen = Codegen(target, optimize, check=True)
    run_passes(new_context(), module, [codegen])
    return emit(new_context(), module, f"{codegen.dialect}-asm")


def output_of(target, folder, files, *flags):
    """Link files, given as names with their text, and give what the program prints."""
    tools = tools_for(target)
    for name, text in files.items():
        (folder / name).write_text(text)
    tools.link([folder / name for name in files], folder / "program", flags)
    return run(*tools.launcher(), folder / "program").stdout
