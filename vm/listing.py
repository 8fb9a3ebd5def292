"""Machine code as text, for dumps."""

from iced_x86 import Decoder, Formatter, FormatterSyntax


def disassemble(code: bytes, address: int) -> str:
    """Jump tables and constants come out as if they were instructions."""
    formatter = Formatter(FormatterSyntax.GAS)
    instructions = Decoder(64, code, ip=address)
    return "\n".join(f"{each.ip:8x}  {formatter.format(each)}" for each in instructions)
