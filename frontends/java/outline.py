"""What the library's reflection reads of a class: its file without the code, and where its members
are. `Outline.java` is the reader. In 32-bit words:

    traits              HAS_MEMBERS, IS_INSTANTIABLE
    origin              a `String`, the URL of its folder or jar; or 0
    size, bytes         the class file, padded to whole words
    for each field      its offset, or a static one's address
    for each method     its code or 0; its offset in a dispatch table or 0; its selector, in two
"""

from __future__ import annotations

import re
import struct
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

from ...runtime.java import abi
from .classes import ClassFile, Field, Member, Method
from .classfile import MAGIC, Cursor, Pool
from .descriptors import is_class_name
from .layout import Layout
from .metadata import Word, counted_bytes

_HAS_MEMBERS, _IS_INSTANTIABLE = 1, 2
_POOL_START = 8
_UTF8, _CLASS, _NAME_AND_TYPE = 1, 7, 12
_EMPTY_TEXT = bytes([_UTF8, 0, 0])
_UNREAD = ("Code", "BootstrapMethods", "SourceDebugExtension", "ConstantValue")

_Key = tuple[str, str]


def _u2(*numbers: int) -> bytes:
    return struct.pack(f">{len(numbers)}H", *numbers)


def _file_of_made(cls: ClassFile) -> bytes:
    """For a class that was made in memory: its declarations."""
    pool: list[bytes] = []

    def text(value: str) -> int:
        units = struct.unpack(f"<{len(value.encode('utf-16-le')) // 2}H", value.encode("utf-16-le"))
        encoded = "".join(map(chr, units)).encode(errors="surrogatepass")
        pool.append(bytes([_UTF8]) + _u2(len(encoded)) + encoded)
        return len(pool)

    def named(name: str) -> int:
        pool.append(bytes([_CLASS]) + _u2(text(name)))
        return len(pool)

    body = _u2(cls.flags, named(cls.name), named(cls.super_name or cls.name), len(cls.interfaces))
    body += _u2(*map(named, cls.interfaces))
    for members in (cls.fields, cls.methods):
        body += _u2(len(members))
        for each in members.values():
            body += _u2(each.flags, text(each.name), text(each.descriptor), 0)
    return MAGIC + _u2(0, 61, len(pool) + 1) + b"".join(pool) + body + _u2(0)


class Outline:
    def __init__(self, cls: ClassFile, has_members: bool = True) -> None:
        self.cls, self.has_members = cls, has_members
        self._data = cls.data or _file_of_made(cls)
        cursor = Cursor(self._data, _POOL_START)
        self._pool = Pool(cursor)
        self._pool_end = cursor.position
        head = cursor.take(6)
        interfaces = [index for (index,) in cursor.table(">H")]
        self._field_keys, fields = self._members(cursor)
        self._method_keys, methods = self._members(cursor)
        self._body = b"".join(
            (head, _u2(len(interfaces), *interfaces), fields, methods, self._attributes(cursor))
        )

    def _attributes(self, cursor: Cursor) -> bytes:
        kept: list[bytes] = []
        for _ in range(cursor.u2()):
            start = cursor.position
            name, size = cursor.read(">HI")
            cursor.position += size
            if self._pool.text(name) not in _UNREAD:
                kept.append(self._data[start : cursor.position])
        return _u2(len(kept)) + b"".join(kept)

    def _members(self, cursor: Cursor) -> tuple[list[_Key], bytes]:
        rows: dict[_Key, bytes] = {}
        for _ in range(cursor.u2()):
            flags, name, descriptor = cursor.read(">HHH")
            row = _u2(flags, name, descriptor) + self._attributes(cursor)
            if self.has_members:
                rows[self._pool.name(name), self._pool.name(descriptor)] = row
        return [*rows], _u2(len(rows)) + b"".join(rows.values())

    def _used_constants(self) -> set[int]:
        """Those whose index is any two bytes of the outline, which spares parsing annotations."""
        offsets = self._pool.offsets
        pairs = {high << 8 | low for high, low in pairwise(self._body)}
        used = {index for index in pairs if index < len(offsets) and offsets[index]}
        for at in [offsets[index] for index in used]:
            count = {_CLASS: 1, _NAME_AND_TYPE: 2}.get(self._data[at], 0)
            used.update(struct.unpack_from(f">{count}H", self._data, at + 1))
        return used

    def mentioned_classes(self) -> set[str]:
        """All that reflection on the class can lead to, and perhaps a few more."""
        names: set[str] = set()
        for index in self._used_constants():
            at = self._pool.offsets[index]
            if self._data[at] == _CLASS:
                names.add(self._pool.class_name(index))
            elif self._data[at] == _UTF8:
                # Also from inside other matches, as a type variable's name may hold an L.
                names.update(re.findall(r"(?=L([^;<>:().]+)[;<])", self._pool.text(index)))
        return {name for name in names if is_class_name(name) and name[0] != "["}

    def _file(self, is_trimmed: bool) -> bytes:
        if not is_trimmed:
            return self._data[: self._pool_end] + self._body
        used, offsets = self._used_constants(), self._pool.offsets
        starts = [(index, at) for index, at in enumerate(offsets) if at]
        pool = bytearray(self._data[: _POOL_START + 2])
        for (index, at), (following, end) in pairwise([*starts, (len(offsets), self._pool_end)]):
            pool += self._data[at:end] if index in used else _EMPTY_TEXT * (following - index)
        return bytes(pool) + self._body

    def words(self, layout: Layout, origin: str | None, limits: Limits | None = None) -> list[Word]:
        """With `limits`, it is for an executable, and leaves out the constants that it can."""
        traits = _HAS_MEMBERS if self.has_members else 0
        if limits is None or limits.is_instantiable:
            traits |= _IS_INSTANTIABLE
        words: list[Word] = [traits, abi.string_symbol(origin) if origin else 0]
        words += counted_bytes(self._file(is_trimmed=limits is not None))
        words += (_place_of(layout, self.cls.fields[key]) for key in self._field_keys)
        for method in map(self.cls.methods.get, self._method_keys):
            is_callable = method and (limits is None or limits.is_callable(method))
            words += _ways_to(layout, method) if method and is_callable else (0, 0, 0, 0)
        return words


@dataclass(frozen=True)
class Limits:
    """What a build has kept of a class."""

    is_instantiable: bool
    is_callable: Callable[[Method], bool]


def _place_of(layout: Layout, field: Field) -> Word:
    if field.is_static:
        return abi.static_symbol(field.owner.name, field.name, field.descriptor)
    return layout.field_offset(field)


def is_overridable(method: Member) -> bool:
    is_fixed = method.is_static or method.is_private or method.is_final or method.owner.is_final
    return not is_fixed and method.name != "<init>"


def _ways_to(layout: Layout, method: Method) -> tuple[Word, ...]:
    code = 0 if method.is_abstract or method.name == "<clinit>" else method
    if not is_overridable(method):
        return code, 0, 0, 0
    dispatch = layout.dispatch(method)
    high, low = divmod(dispatch.selector or 0, 2**32)
    return code, dispatch.offset, low, high
