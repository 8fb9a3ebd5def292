"""Digests of IR: two ops with the same one have copies that no pass can tell apart."""

from __future__ import annotations

import pickle
from collections.abc import Mapping
from hashlib import sha256
from io import BytesIO

from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...diagnostics.locations import frames_of
from ...ir import blocks_of, operands_of, ops_of, successors_of


class Fingerprints:
    """For the symbols of one module, while it stays as it is.

    Without `with_locations`, code that has only moved in its file keeps its digest.
    """

    def __init__(self, *, with_locations: bool) -> None:
        self._with_locations = with_locations
        self._known: dict[int, tuple[Attribute, str]] = {}
        """By `id`. The attribute is held so that it keeps it."""

    def of_header(self, op: Operation) -> str:
        """Of all but its operands, its successors and its regions."""
        words = [op.name, *self._named(op.properties), "{", *self._named(op.attributes), ":"]
        words += [self._of_attribute(result.type) for result in op.results]
        if self._with_locations:
            words.append(ascii(frames_of(op.location)))
        return " ".join(words)

    def of_symbol(self, op: Operation) -> str:
        """The ops in its body have no regions."""
        blocks = [(block, ops_of(block)) for region in op.regions for block in blocks_of(region)]
        numbers: dict[SSAValue | Block, int] = {}
        for block, ops in blocks:
            for defined in (block, *block.args, *(each for x in ops for each in x.results)):
                numbers[defined] = len(numbers)
        lines = [self.of_header(op)]
        for block, ops in blocks:
            lines.append(f"^{[self._of_attribute(each.type) for each in block.args]}")
            for inner in ops:
                used = [numbers[each] for each in (*operands_of(inner), *successors_of(inner))]
                lines.append(f"{self.of_header(inner)} {used}")
        return sha256("\n".join(lines).encode()).hexdigest()

    def _named(self, attributes: Mapping[str, Attribute]) -> list[str]:
        return [f"{name!a}={self._of_attribute(each)}" for name, each in attributes.items()]

    def _of_attribute(self, attribute: Attribute) -> str:
        if (known := self._known.get(id(attribute))) is None:
            known = self._known[id(attribute)] = attribute, _digest(attribute)
        return known[1]


def _digest(attribute: Attribute) -> str:
    """Of all that it holds, where its text could lose something, such as the bits of a NaN."""
    pickler = pickle.Pickler(data := BytesIO())
    pickler.fast = True  # Otherwise it would matter which equal parts are one object.
    pickler.dump(attribute)
    return sha256(data.getvalue()).hexdigest()[:32]
