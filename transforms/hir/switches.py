"""Which of OPT's passes a user may switch off, and how to name one run of a pass."""

from collections import Counter
from collections.abc import Iterable, Sequence

from xdsl.passes import ModulePass

EVERY_PASS = "all"

REQUIRED = {
    "ext-set-march": "it records which instructions the CPU has; -march= chooses them",
    "ext-expand": "the selector has no instructions for the intrinsics that it expands",
    "hir-lower": "the selector does not know the object model",
    "convert-hir-to-lir": "it selects the instructions",
    "lir-use-vex": "wide vectors have only VEX forms; -march=x86-64 does without them",
    "lir-yield-points": "a collection would wait for ever for a thread in a loop",
    "lir-find-safepoints": "the collector would meet pointers into objects",
    "lir-expand-pseudos": "pseudo-instructions have no encoding",
    "lir-two-address": "x86-64 instructions overwrite an operand",
    "mach-split-operands": "the allocator takes no block arguments or tied operands",
    "mach-allocate-registers": "values need registers",
    "mach-expand-copies": "parallel copies have no encoding",
    "lir-gc-maps": "the collector would not find the method's references",
    "mach-lower-moves": "generic moves have no encoding",
    "mach-lay-out-frame": "spill slots need offsets",
    "mach-lay-out-blocks": "the encoder needs the blocks in their final order",
    "lir-stack-checks": "deep recursion would crash, and not throw StackOverflowError",
}
"""Why a method cannot do without each. Any other pass only makes code better."""


def run_names(steps: Iterable[ModulePass]) -> list[str]:
    """Such as `ssa-licm:2`, for the second run of that pass."""
    seen, names = Counter[str](), list[str]()
    for step in steps:
        seen[step.name] += 1
        names.append(f"{step.name}:{seen[step.name]}")
    return names


def positions_of(place: str, steps: Sequence[ModulePass]) -> list[int]:
    """The steps that `PASS`, `PASS:N`, `PASS:last` or `all` names."""
    if place == EVERY_PASS:
        return list(range(len(steps)))
    name, colon, run = place.partition(":")
    runs = [index for index, step in enumerate(steps) if step.name == name]
    if not colon:
        return runs
    if run == "last":
        return runs[-1:]
    return [index for number, index in enumerate(runs, 1) if str(number) == run]
