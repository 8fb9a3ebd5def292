"""SysY's tokens, and the values of its literals. A token is its text; the last one is empty."""

import math
import re
from typing import TYPE_CHECKING

from ...diagnostics.source import Source
from .arithmetic import to_single, wrap

if TYPE_CHECKING:
    from fractions import Fraction

KEYWORDS = frozenset(
    ["int", "float", "void", "const", "if", "else", "while", "break", "continue", "return"]
)

_TOKEN = re.compile(
    r"""(?: [ \t\n\f\v]++ | //[^\n]*+ | /\*.*?\*/ )*+
    (?: ( [A-Za-z_][A-Za-z0-9_]*+
        | 0[xX] (?: [pP][+-] | [A-Za-z0-9_.] )*+
        | \.?[0-9] (?: [eE][+-] | [A-Za-z0-9_.] )*+
        | "(?: [^"\\\n] | \\[^\n] )*+"
        | [<>=!]= | && | \|\| | \+\+ | --
        | (?! [-+*/%]= | << | >> | /\* ) [-+*/%<>=!(){}\[\],;]
        | \Z )
      | ( /\* | [-+*/%&|^]= | << | >> | \#[ ]*[a-z]* | . ) )""",
    re.VERBOSE | re.DOTALL,
)
_INTEGERS = (
    (re.compile(r"[1-9][0-9]*"), 10),
    (re.compile(r"0[0-7]*"), 8),
    (re.compile(r"0[xX][0-9a-fA-F]+"), 16),
)
_DECIMAL_FLOAT = re.compile(r"(?=.*[.eE])(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?")
_HEX_FLOAT = re.compile(r"0[xX](?=\.?[0-9a-fA-F])([0-9a-fA-F]*+)\.?([0-9a-fA-F]*+)[pP]([+-]?\d+)")
_MAX_NUMBER_LENGTH = 1000
_ESCAPE = re.compile(rb"\\(?:([0-7]{1,3})|x([0-9a-fA-F]+)|(.))", re.DOTALL)
_ESCAPED = dict(zip(b"abfnrtv\\\"'?", b"\a\b\f\n\r\t\v\\\"'?", strict=True))


def tokenize(source: Source) -> tuple[list[str], list[int]]:
    """The tokens, and the offset of each."""
    tokens: list[str] = []
    offsets: list[int] = []
    for match in _TOKEN.finditer(source.text):
        token = match[1]
        if token is None:
            raise source.error(match.start(2), _complaint(match[2]))
        tokens.append(token)
        offsets.append(match.start(1))
        if not token:
            break
    return tokens, offsets


def _complaint(text: str) -> str:
    if text == "/*":
        return "this comment is never closed"
    if text == '"':
        return "this string is never closed"
    if text[0] == "#":
        return f"'{text.strip()}' is C, not SysY, which has no preprocessor"
    if text[0] in "+-*/%&|^<>~?:.'":
        return f"'{text}' is C, not SysY"
    if "\udc80" <= text <= "\udcff":
        return f"unexpected byte 0x{text.encode(errors='surrogateescape').hex()}"
    return f"unexpected character {text!a}"


def number(token: str) -> int | float | None:
    """An integer wrapped to 32 bits, or a float in single precision. None if it is malformed."""
    if len(token) > _MAX_NUMBER_LENGTH:
        return None
    for pattern, base in _INTEGERS:
        if pattern.fullmatch(token):
            return wrap(int(token, base))
    from decimal import Decimal
    from fractions import Fraction

    if _DECIMAL_FLOAT.fullmatch(token):
        double = float(token)
        if not 0 < double < math.inf:
            return double
        return _round_once(double, Fraction(Decimal(token)))
    if match := _HEX_FLOAT.fullmatch(token):
        try:
            double = float.fromhex(token)
        except OverflowError:
            return math.inf
        whole, fraction, exponent = match.groups()
        scale = int(exponent) - 4 * len(fraction)
        return double and _round_once(double, int(whole + fraction, 16) * Fraction(2) ** scale)
    return None


def _round_once(double: float, exact: "Fraction") -> float:
    """The single nearest to `exact`, although `double` may have landed on a tie between two."""
    # A tie has an even last bit, so rounding to the odd neighbour first never makes one.
    if exact != double and double / math.ulp(double) % 2 == 0:
        double = math.nextafter(double, math.inf if exact > double else 0)
    return to_single(double)


def string(token: str) -> bytes | None:
    """The bytes of a string literal, without a final zero. None if an escape is unknown."""

    def unescape(match: re.Match[bytes]) -> bytes:
        octal, hexadecimal, letter = match.groups()
        if letter:
            return bytes([_ESCAPED[letter[0]]])
        return bytes([int(octal, 8) if octal else int(hexadecimal, 16)])

    try:
        return _ESCAPE.sub(unescape, token[1:-1].encode(errors="surrogateescape"))
    except (KeyError, ValueError):
        return None
