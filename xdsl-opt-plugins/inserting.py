"""Reading `PASS=MINE`, and refusing an insertion that would never take effect."""

from collections import Counter
from collections.abc import Iterable, Sequence

from xdsl.passes import ModulePass

from ..diagnostics import Error
from ..transforms.insertion import LAST_RUN, Insertion, count_runs
from .names import parse_passes, suggestion


def parse_insertion(text: str, *, is_after: bool = True) -> Insertion:
    """From `PASS=MINE`, `PASS:2=MINE` or `PASS:last=MINE`, where `MINE` is a pipeline."""
    place, _, pipeline = text.partition("=")
    anchor, colon, run = place.partition(":")
    if not anchor or "{" in anchor or not pipeline.strip():
        raise Error(f"'{text}' is not of the form PASS=MINE, as in ssa-inline=my-pass")
    if colon and run != "last" and not (run.isdecimal() and len(run) < 9 and int(run)):
        raise Error(f"'{place}' names no run of a pass; write {anchor}:1, or {anchor}:last")
    number = None if not colon else LAST_RUN if run == "last" else int(run)
    return Insertion(anchor, tuple(parse_passes(pipeline)), is_after, number)


def check_anchors(
    insertions: Sequence[Insertion], pipelines: Iterable[Sequence[ModulePass]]
) -> None:
    """Each insertion must have a place in at least one of the pipelines."""
    runs = Counter[str]()
    for passes in pipelines if insertions else ():
        runs |= count_runs(passes)
    for each in insertions:
        count = runs[each.anchor]
        if not count:
            hint = suggestion(each.anchor, sorted(runs)) or "; --print-pipeline lists those that do"
            raise Error(f"{each.flag}: no pass '{each.anchor}' runs here{hint}")
        if each.run is not None and each.run > count:
            times = "once" if count == 1 else f"{count} times"
            raise Error(f"{each.flag}: '{each.anchor}' runs only {times}")
