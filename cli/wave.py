"""`lowerdeck wave`: run an AMDGPU kernel's MIR lane by lane, before and after some passes."""

import random
import re
from argparse import ArgumentParser
from array import array
from dataclasses import dataclass
from functools import partial

from ..checkers.wavefront import run_kernel
from ..checkers.wavefront.semantics.formats import Float, format_named
from ..diagnostics import Error, Place
from ..plugins.names import new_context
from ..plugins.reading import read_module
from ..plugins.running import run_passes
from .plugin_options import add_load_flag

_LARGEST_BUFFER = 1 << 24
_SHOWN = 8
_BUFFER = re.compile(r"(zeros|random):(\d{1,9})(?::([iu](?:8|16|32|64)|bf16|f16|f32|f64))?")
_CODES = {8: "B", 16: "H", 32: "I", 64: "Q"}


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="lowerdeck wave", description="Run an AMDGPU kernel in the wavefront interpreter."
    )
    add = parser.add_argument
    add("file", help="MIR from any point between the machine scheduler and llc's last pass")
    add(
        "arguments",
        nargs="*",
        metavar="ARG",
        help="a number, or a buffer: `zeros:WORDS` or `random:WORDS`, or with a type, as in "
        "`random:COUNT:f32`",
    )
    add("-p", "--passes", help="run the kernel again after these passes, and compare")
    add("-f", "--frontend", help="as for `lowerdeck opt`")
    add("--kernel", metavar="NAME", help="needed if there are several")
    add("--threads", default="64", metavar="X[,Y,Z]", help="in a work-group; default: 64")
    add("--groups", default="1", metavar="X[,Y,Z]", help="work-groups in the grid; default: 1")
    add("--dynamic-lds", type=int, default=0, metavar="BYTES", help="for each work-group")
    add(
        "--steps",
        type=int,
        default=1_000_000,
        help="the most that a wave may take; default: 1000000",
    )
    add_load_flag(parser)
    return parser


@dataclass(frozen=True)
class _Buffer:
    initial: bytes
    type: str | None
    """None for words that are shown in hexadecimal."""

    @staticmethod
    def of(text: re.Match[str], seed: int) -> "_Buffer":
        filling, count, format_ = text[1], int(text[2]), format_named(text[3] or "u32")
        if count > _LARGEST_BUFFER:
            raise Error(f"a buffer has at most {_LARGEST_BUFFER} words")
        source = random.Random(seed)
        if filling == "zeros":
            return _Buffer(bytes(count * format_.bits // 8), text[3])
        if isinstance(format_, Float):
            values = format_.encode([source.uniform(-1, 1) for _ in range(count)])
        else:
            values = [source.getrandbits(format_.bits) for _ in range(count)]
        return _Buffer(array(_CODES[format_.bits], values).tobytes(), text[3])

    def elements(self, data: bytearray) -> "array[int]":
        return array(_CODES[format_named(self.type or "u32").bits], data)

    def shown(self, value: int) -> str:
        if self.type is None:
            return f"{value:08x}"
        [number] = format_named(self.type).decode([value])
        return f"{number:.6g}" if isinstance(number, float) else str(number)


def _argument(text: str, position: int) -> int | float | _Buffer:
    if buffer := _BUFFER.fullmatch(text):
        return _Buffer.of(buffer, position)
    try:
        return float(text) if re.fullmatch(r"[^x]*[.e].*|-?inf|nan", text, re.I) else int(text, 0)
    except ValueError:
        cause = f"'{text}' is neither a number, zeros:COUNT[:TYPE] nor random:COUNT[:TYPE]"
        raise Error(cause) from None


def _sizes(text: str, flag: str) -> list[int]:
    if not re.fullmatch(r"\d{1,9}(,\d{1,9}){0,2}", text):
        raise Error(f"{flag} takes one to three numbers, with commas between them")
    return [int(size) for size in text.split(",")]


def _change(buffer: _Buffer, before: bytearray, after: bytearray, index: int) -> str | None:
    pairs = zip(buffer.elements(before), buffer.elements(after), strict=True)
    for position, (was, now) in enumerate(pairs):
        if was != now:
            element = f"{'element' if buffer.type else 'word'} {position} of buffer {index}"
            cause = f"{element} has changed from {buffer.shown(was)} to {buffer.shown(now)}"
            return f"{cause} ({was:#x} to {now:#x})" if buffer.type else cause
    return None


def main(words: list[str]) -> int:
    options = _parser().parse_intermixed_args(words)
    threads, groups = _sizes(options.threads, "--threads"), _sizes(options.groups, "--groups")
    arguments = [_argument(text, position) for position, text in enumerate(options.arguments)]
    buffers = [each for each in arguments if isinstance(each, _Buffer)]
    ctx = new_context()
    module = read_module(ctx, options.file, options.frontend)
    launch = partial(run_kernel, groups=groups, dynamic_lds=options.dynamic_lds)

    def run() -> list[bytearray]:
        fresh = [bytearray(a.initial) if isinstance(a, _Buffer) else a for a in arguments]
        launch(module, fresh, options.kernel, threads, options.steps)
        return [each for each in fresh if isinstance(each, bytearray)]

    before = run()
    for index, (buffer, data) in enumerate(zip(buffers, before, strict=True)):
        elements = buffer.elements(data)
        shown = " ".join(map(buffer.shown, elements[:_SHOWN]))
        print(f"buffer {index}: {shown}{' ...' * (len(elements) > _SHOWN)}", flush=True)
    if options.passes is None:
        return 0
    run_passes(ctx, module, options.passes)
    for index, outcome in enumerate(zip(buffers, before, run(), strict=True)):
        if cause := _change(*outcome, index):
            raise Error(cause, Place(options.file))
    print("the same after the passes")
    return 0
