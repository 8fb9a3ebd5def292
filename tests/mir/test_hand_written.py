"""We read the forms that people write and llc reads, and give llc the same function back."""

from io import BytesIO

import pytest
from lowerdeck.frontends.mir import MIRFrontend
from lowerdeck.plugins.names import new_context
from support.mir import as_llc_prints, read_mir, through_text, write_mir


def function(body, name="f"):
    indented = "".join(f"  {line}\n" for line in body.splitlines())
    return f"name: {name}\ntracksRegLiveness: true\nbody: |\n{indented}"


RETURN = "bb.0:\n  PseudoRET"
FORMS = {
    "dots first": f"...\n---\n{function(RETURN)}...\n...\n",
    "dots between": f"---\n{function(RETURN)}...\n{function(RETURN, 'g')}",
    "no markers": function(RETURN),
    "instruction after the colon": function("bb.0: PseudoRET"),
    "attributes and then a load": function(
        "bb.0 (align 4): $x10 = LD $x2, 0 :: (load (s64))\n  PseudoRET"
    ),
    "live-ins after the colon": function("bb.0: liveins: $x10\n  PseudoRET implicit $x10"),
    "a bundle that starts at its brace": function(
        "bb.0:\n  BUNDLE { $x10 = ADDI $x0, 1\n    $x11 = ADDI $x0, 2\n  }\n  PseudoRET"
    ),
    "a comma after the last operand": function("bb.0:\n  $x10 = ADDI $x0, 1,\n  PseudoRET"),
    "no spaces": function("bb.0:\n  $x10=LB $x0,1::(load (s8))\n  PseudoRET implicit $x10"),
    "a phi of two classes": function(
        """bb.0:
          %0:gpr = COPY $x0
        bb.1:
          %1:gprnox0 = PHI %0, %bb.0
          PseudoRET implicit %1"""
    ),
    "a generic phi": function(
        """bb.0:
          %0:_(s64) = G_CONSTANT i64 1
        bb.1:
          %1:_(s64) = G_PHI %0(s64), %bb.0, %2(s64), %bb.1
          %2:_(s64) = G_ADD %1, %0
          G_BR %bb.1"""
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_llc_sees_no_difference(form):
    back = write_mir(through_text(read_mir(FORMS[form])))
    assert as_llc_prints(back, "-mtriple=riscv64") == as_llc_prints(FORMS[form], "-mtriple=riscv64")


def test_bytes_that_are_no_utf_8_stay():
    text = b"# \xd6\xd0\n" + function('bb.0: ; \xd6\n  INLINEASM &"\xd0", 1').encode("latin-1")
    module = MIRFrontend().parse(new_context(), BytesIO(text), "test.mir")
    assert b'&"\xd0"' in write_mir(module).encode(errors="surrogateescape")
