"""MLIR's print functions and their like, for a program that links none of its own."""

import re
from collections.abc import Iterable
from pathlib import Path

from ..cache import cached
from ..toolchain import Toolchain
from ..tools import run_tool

SOURCE = Path(__file__).with_name("runner.c")
_FLAGS = ("-O1", "-fPIC", "-fno-semantic-interposition", "-fno-strict-aliasing")
_KINDS = "(?:I8|I16|I32|I64|Ind|F16|BF16|F32|F64|C32|C64)"
_NAMES = re.compile(
    (
        "print(?:[IU]64|B?F16|F32|F64|String|Open|Close|Comma|Newline|Flops)"
        f"|(?:printMemref|verifyMemRef){_KINDS}"
        f"|_mlir_ciface_(?:(?:printMemref(?:Shape|1d)?|verifyMemRef){_KINDS}"
        "|printMemref(?:[0234]dF32|Vector4x4xf32)|nanoTime)"
        "|memrefCopy|rtclock|mlir(?:Aligned)?(?:Alloc|Free)"
    ).encode()
)


def names_in(code: bytes) -> set[str]:
    """Those of our functions that assembly or an object file may call."""
    return {name.decode() for name in _NAMES.findall(code)}


def _built(tools: Toolchain, name: str, *flags: str) -> Path:
    compiler = tools.compiler()

    def build(folder: Path) -> None:
        run_tool([compiler, *_FLAGS, SOURCE, *flags, "-o", folder / name])

    inputs = [tools.cpu, compiler, *_FLAGS, *flags, SOURCE.read_bytes()]
    return cached("mlir", inputs, build) / name


def shared_library(tools: Toolchain) -> Path:
    return _built(tools, "runner.so", "-shared", "-lm")


def archive(tools: Toolchain, names: Iterable[str], folder: Path) -> Path:
    """One to link last. Each member defines one name, so none displaces the program's own."""
    whole, members = _built(tools, "runner.o", "-c"), list[Path]()
    for name in sorted(names):
        members.append(folder / f"{name}.o")
        run_tool([tools.binary_tool("objcopy"), "-G", name, whole, members[-1]])
    run_tool([tools.binary_tool("ar"), "rcs", path := folder / "libmlir_runner.a", *members])
    return path
