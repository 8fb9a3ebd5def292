"""Digests of IR: two ops with the same one have copies that no pass can tell apart."""

from __future__ import annotations

import pickle
from collections.abc import Mapping
from hashlib import sha256
from io import BytesIO
from operator import attrgetter

from xdsl.ir import Attribute, Operation

from ...diagnostics.locations import frames_of
from ...ir.blueprint import Blueprint


class Fingerprints:
    """Without `with_locations`, code that has only moved in its file keeps its digest."""

    def __init__(self, *, with_locations: bool) -> None:
        self._with_locations = with_locations
        self._known: dict[int, tuple[Attribute, str]] = {}
        """By `id`. The attribute is held so that it keeps it."""

    def of_header(self, op: Operation) -> str:
        """Of a symbol or a module, without its regions."""
        words = [op.name, *self._named(op.properties), "{", *self._named(op.attributes), ":"]
        if self._with_locations:
            words.append(ascii(frames_of(op.location)))
        return " ".join(words)

    def of_body(self, body: Blueprint) -> str:
        digests = {key: self._of_attribute(each) for key, each in body.distinct_attributes.items()}
        words = [
            " ".join(map(attrgetter("name"), body.classes.items)),
            "".join(map(digests.__getitem__, map(id, body.all_attributes()))),
            ascii([*map(frames_of, body.locations)]) if self._with_locations else "",
        ]
        columns = body.classes, body.argument_types, body.result_types
        lengths = [column.lengths for column in (*columns, body.properties, body.attributes)]
        names = body.property_names, body.attribute_names
        return _digest((words, lengths, names, *body.operands, *body.successors))

    def _named(self, attributes: Mapping[str, Attribute]) -> list[str]:
        return [f"{name!a}={self._of_attribute(each)}" for name, each in attributes.items()]

    def _of_attribute(self, attribute: Attribute) -> str:
        if (known := self._known.get(id(attribute))) is None:
            known = self._known[id(attribute)] = attribute, _digest(attribute)
        return known[1]


def _digest(whole: object) -> str:
    """Of all that it holds, where its text could lose something, such as the bits of a NaN."""
    pickler = pickle.Pickler(data := BytesIO())
    pickler.fast = True  # Otherwise it would matter which equal parts are one object.
    pickler.dump(whole)
    return sha256(data.getvalue()).hexdigest()[:32]
