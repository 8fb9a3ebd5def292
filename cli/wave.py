"""`lowerdeck wave`: run an AMDGPU kernel's MIR lane by lane, before and after some passes."""

import random
import re
from argparse import ArgumentParser

from ..checkers.wavefront import run_kernel
from ..diagnostics import Error, Place
from ..plugins.names import new_context
from ..plugins.reading import read_module
from ..plugins.running import run_passes
from .plugin_options import add_load_flag

_LARGEST_BUFFER = 1 << 24
_WORDS_SHOWN = 8


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="lowerdeck wave",
        description="Run one work-group of an AMDGPU kernel in the wavefront interpreter.",
    )
    add = parser.add_argument
    add("file", help="MIR from between SGPR allocation and the prologue")
    add(
        "arguments",
        nargs="*",
        metavar="ARG",
        help="a 32-bit number, `zeros:WORDS` or `random:WORDS`",
    )
    add("-p", "--passes", help="run the kernel again after these passes, and compare")
    add("-f", "--frontend", help="as for `lowerdeck opt`")
    add("--kernel", metavar="NAME", help="needed if there are several")
    add("--threads", type=int, default=64, help="the size of the work-group; default: 64")
    add(
        "--steps",
        type=int,
        default=1_000_000,
        help="the most that a wave may take; default: 1000000",
    )
    add_load_flag(parser)
    return parser


def _argument(text: str, position: int) -> int | list[int]:
    if buffer := re.fullmatch(r"(zeros|random):(\d{1,9})", text):
        if (size := int(buffer[2])) > _LARGEST_BUFFER:
            raise Error(f"a buffer has at most {_LARGEST_BUFFER} words")
        source = random.Random(position)
        return [source.getrandbits(32) if buffer[1] == "random" else 0 for _ in range(size)]
    try:
        return int(text, 0)
    except ValueError:
        raise Error(f"'{text}' is neither a number, zeros:WORDS nor random:WORDS") from None


def main(words: list[str]) -> int:
    options = _parser().parse_intermixed_args(words)
    if not 0 < options.threads <= 1024:
        raise Error("a work-group has from 1 to 1024 threads")
    arguments = [_argument(text, position) for position, text in enumerate(options.arguments)]
    ctx = new_context()
    module = read_module(ctx, options.file, options.frontend)
    launch = arguments, options.kernel, options.threads, options.steps
    before = run_kernel(module, *launch)
    for index, buffer in enumerate(before):
        shown = " ".join(f"{word:08x}" for word in buffer[:_WORDS_SHOWN])
        print(f"buffer {index}: {shown}{' ...' * (len(buffer) > _WORDS_SHOWN)}", flush=True)
    if options.passes is None:
        return 0
    run_passes(ctx, module, options.passes)
    for index, (old, new) in enumerate(zip(before, run_kernel(module, *launch), strict=True)):
        for position, (was, now) in enumerate(zip(old, new, strict=True)):
            if was != now:
                cause = f"word {position} of buffer {index} has changed from {was:08x} to {now:08x}"
                raise Error(cause, Place(options.file))
    print("the same after the passes")
    return 0
