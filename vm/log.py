"""What the virtual machine says on standard error."""

import sys
import time

from .compiled import LoopCode, MethodCode
from .linker import Linked
from .options import Tier


def report(text: str) -> None:
    sys.stderr.write(text + "\n")
    sys.stderr.flush()


def report_exception() -> None:
    import traceback

    report(traceback.format_exc())


def log_code(
    linked: Linked, tier: Tier, code: MethodCode | LoopCode, start: float, is_cached: bool = False
) -> None:
    """`start` is the thread's CPU time when work on the code began."""
    spent = 1000 * (time.thread_time() - start)
    is_loop = isinstance(code, LoopCode)
    subject = f"[OSR] {linked}@{code.header}" if is_loop else f"[{tier.name}] {linked}"
    size = f"{code.piece.code_size} {'cached bytes' if is_cached else 'bytes'}"
    report(f"{subject} {code.bytecode_size} -> {size} in {spent:.2f} ms")
