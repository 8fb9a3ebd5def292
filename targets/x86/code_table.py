"""What Java's runtime must know about a listing: its frame, and each of its sites."""

from __future__ import annotations

from collections.abc import Callable
from typing import cast

from xdsl.dialects.builtin import IntegerAttr

from ...diagnostics.ir import error_at
from ...dialects import mach
from ...dialects.hir.types import PositionAttr
from ...dialects.lir.sites import GC_MAP, NULL_CHECK, POSITION, is_safepoint
from ...dialects.mach.machine import FRAME_SIZE
from ...frontends.java.classes import MemberRef
from ...runtime.java import tables
from .listing import Label, Listing, Site


def _frames(position: object) -> tuple[tables.Frame, ...]:
    if not isinstance(position, PositionAttr):
        return ()
    frames: list[tables.Frame] = []
    for each in position.data.chain():
        method = MemberRef.parse(each.method)
        frames.append(tables.Frame(method.owner, method.name, each.file, each.line, each.offset))
    return tuple(frames)


def _references(site: Site, slots: tuple[mach.FrameSlot, ...]) -> tuple[tables.Location, ...]:
    if site.is_access or not is_safepoint(site.op):
        return ()
    found = site.op.attributes.get(GC_MAP)
    if not isinstance(found, mach.Form):
        raise error_at(site.op, "this safepoint has no GC map; run lir-gc-maps after allocation")
    return tuple(
        cast(int, slots[place.index].offset)
        if isinstance(place, mach.Slot)
        else cast(mach.Reg, place).name
        for place in found.data
    )


def code_table(
    function: mach.FuncOp, listing: Listing, address: Callable[[Label, int], tables.Address]
) -> tables.CodeTable:
    """`address` gives what lies so many bytes past a label."""
    sites = [
        tables.Site(
            address(site.label, int(site.is_access)),
            _frames(site.op.attributes.get(NULL_CHECK if site.is_access else POSITION)),
            () if site.handler is None else (tables.Handler(0, address(site.handler, 0)),),
            _references(site, function.slots),
        )
        for site in listing.sites
    ]
    size = cast(IntegerAttr, function.attributes[FRAME_SIZE]).value.data
    return tables.CodeTable(address(listing.start, 0), address(listing.end, 0), size, sites)
