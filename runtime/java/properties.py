"""System properties that change what `java`'s library does, and that ours has built in."""

from collections.abc import Mapping

from ...diagnostics import Error

_UTF_8 = ("UTF-8", "UTF8")
_BUILT_IN = {
    "file.encoding": _UTF_8,
    "stdout.encoding": _UTF_8,
    "stderr.encoding": _UTF_8,
    "sun.stdout.encoding": _UTF_8,
    "sun.stderr.encoding": _UTF_8,
    "line.separator": ("\n",),
    "java.lang.Integer.IntegerCache.high": ("127",),
}
"""The spellings of each one's value."""


def check_properties(properties: Mapping[str, str]) -> None:
    """Refuse a setting that the library would ignore."""
    for key, value in properties.items():
        spellings = _BUILT_IN.get(key)
        if spellings and value.lower() not in map(str.lower, spellings):
            raise Error(f"the property {key} can only be {spellings[0]!r} here, and not {value!r}")
