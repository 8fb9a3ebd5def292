"""Textbook changes to LLVM IR, right and wrong, and what the validator says of them."""

import pytest
from lowerdeck.checkers.validation import Outcome
from lowerdeck.frontends.ll import LLFrontend
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.reading import parse_module
from support.validation import verdicts

HEAD = """
@g = global [4 x i32] zeroinitializer
@h = global i32 0
@table = constant [2 x i32] [i32 7, i32 9]
declare void @use(i32)
declare void @see(ptr)
"""
PARAMETERS = "i32 %x, i32 %y, i1 %c, ptr %p, ptr %q"


def read(text):
    data = text.replace("; ", "\n").encode()
    return parse_module(new_context(), LLFrontend(promises=True), data, "test.ll")


def judged(before, after, parameters=PARAMETERS):
    """A body has `;` between its lines. Unless it returns, it returns `%r`."""
    bodies = (each if "ret " in each else f"{each}; ret i32 %r" for each in (before, after))
    texts = (f"{HEAD}define i32 @f({parameters}) {{; entry:; {body}; }}" for body in bodies)
    return verdicts(*map(read, texts))["f"]


def widened(line):
    return f"{line}; %r = zext i1 %b to i32"


def loop(before="", inside="", step="add i32 %i, 1", result="%t"):
    return (
        f"{before}; br label %head; head:; %i = phi i32 [0, %entry], [%n, %body]; "
        "%t = phi i32 [0, %entry], [%u, %body]; %go = icmp slt i32 %i, %x; "
        f"br i1 %go, label %body, label %out; body:; {inside}; %u = add i32 %t, %v; "
        f"%n = {step}; br label %head; out:; ret i32 {result}"
    )


DIAMOND = (
    "br i1 %c, label %a, label %j; a:; {}; br label %j; j:; %r = phi i32 [%v, %a], [0, %entry]"
)
STORES = "store i32 1, ptr %p", "store i32 2, ptr %q"
VECTOR = "%v = load <2 x i32>, ptr %p, align 4; %w = add <2 x i32> %v, <i32 1, i32 2>; "

ONE_WAY = {
    "nsw is dropped": ("%r = add nsw i32 %x, %y", "%r = add i32 %x, %y"),
    "nuw is dropped": ("%r = shl nuw i32 %x, 3", "%r = mul i32 %x, 8"),
    "exact is dropped": ("%r = lshr exact i32 %x, 2", "%r = udiv i32 %x, 4"),
    "an exact division is a shift": ("%r = sdiv exact i32 %x, 4", "%r = ashr i32 %x, 2"),
    "a disjoint or is a sum": ("%r = or disjoint i32 %x, %y", "%r = add i32 %x, %y"),
    "nneg": (
        "%n = trunc i32 %x to i8; %r = zext nneg i8 %n to i32",
        "%n = trunc i32 %x to i8; %r = sext i8 %n to i32",
    ),
    "trunc nuw": ("%n = trunc nuw i32 %x to i8; %r = zext i8 %n to i32", "ret i32 %x"),
    "samesign": (widened("%b = icmp samesign ult i32 %x, %y"), widened("%b = icmp slt i32 %x, %y")),
    "a successor is greater": (
        widened("%s = add nsw i32 %x, 1; %b = icmp sgt i32 %s, %x"),
        "ret i32 1",
    ),
    "and becomes select": (
        widened("%d = icmp eq i32 %x, 0; %b = and i1 %c, %d"),
        widened("%d = icmp eq i32 %x, 0; %b = select i1 %c, i1 %d, i1 false"),
    ),
    "a freeze is added": ("ret i32 %x", "%r = freeze i32 %x"),
    "two freezes become one": (
        "%a = freeze i32 %x; %b = freeze i32 %x; %r = sub i32 %a, %b",
        "%a = freeze i32 %x; %r = sub i32 %a, %a",
    ),
    "poison becomes a number": ("ret i32 poison", "ret i32 5"),
    "a product with zero": ("%r = mul i32 %x, 0", "ret i32 0"),
    "a dead division goes": ("%d = udiv i32 %x, %y; ret i32 %x", "ret i32 %x"),
    "a dead load goes": ("%d = load i32, ptr %p; ret i32 %x", "ret i32 %x"),
    "a branch becomes a select": (
        DIAMOND.format("%v = add i32 %x, 1"),
        "%v = add i32 %x, 1; %r = select i1 %c, i32 %v, i32 0",
    ),
    "a division sinks": (
        "%v = udiv i32 %x, %y; " + DIAMOND.format(""),
        DIAMOND.format("%v = udiv i32 %x, %y"),
    ),
    "a division sinks into a loop": (
        loop(before="%v = sdiv i32 9, %y"),
        loop(inside="%v = sdiv i32 9, %y"),
    ),
    "inbounds is dropped": (
        "%e = getelementptr inbounds i8, ptr %p, i32 %x; %r = ptrtoint ptr %e to i32",
        "%e = getelementptr i8, ptr %p, i32 %x; %r = ptrtoint ptr %e to i32",
    ),
    "nsw is dropped from what is stored": (
        "%s = add nsw i32 %x, %y; store i32 %s, ptr %p; ret i32 0",
        "%s = add i32 %x, %y; store i32 %s, ptr %p; ret i32 0",
    ),
    "nsw is dropped in a loop": (
        loop(inside="%v = add nsw i32 %y, %i"),
        loop(inside="%v = add i32 %y, %i"),
    ),
    "an alignment is lowered": (
        "%r = load i32, ptr %p, align 4",
        "%r = load i32, ptr %p, align 1",
    ),
    "an unreachable arm goes": (
        "br i1 %c, label %a, label %b; a:; unreachable; b:; ret i32 %x",
        "ret i32 %x",
    ),
}
"""Each is right, and its reverse is wrong."""

RIGHT = {
    "a store is forwarded": (
        "%s = add nsw i32 %x, 1; store i32 %s, ptr %p; %r = load i32, ptr %p",
        "%r = add nsw i32 %x, 1; store i32 %r, ptr %p",
    ),
    "a dead store goes": (
        f"store i32 %x, ptr %p; {STORES[0]}; ret i32 0",
        f"{STORES[0]}; ret i32 0",
    ),
    "globals are apart": (
        "store i32 %x, ptr @h; store i32 %y, ptr @g; %r = load i32, ptr @h",
        "store i32 %x, ptr @h; store i32 %y, ptr @g; ret i32 %x",
    ),
    "a constant is read": (
        "%e = getelementptr i32, ptr @table, i32 1; %r = load i32, ptr %e",
        "ret i32 9",
    ),
    "a slot becomes a value": (
        "%s = alloca i32; store i32 %x, ptr %s; call void @use(i32 %y); %r = load i32, ptr %s",
        "call void @use(i32 %y); ret i32 %x",
    ),
    "a copied slot becomes values": (
        "%s = alloca [2 x i32]; call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr @g, i64 8, i1 false); "
        "%r = load i32, ptr %s",
        "%r = load i32, ptr @g",
    ),
    "undef becomes a number": ("ret i32 undef", "ret i32 3"),
    "arithmetic leaves a loop": (
        loop(inside="%v = mul nsw i32 %y, %y"),
        loop(before="%v = mul nsw i32 %y, %y"),
    ),
    "a counter cannot overflow": (
        loop(inside="%v = add i32 %y, 0", result="%i"),
        loop(inside="%v = add i32 %y, 0", step="add nsw i32 %i, 1", result="%i"),
    ),
    "a switch becomes a select": (
        "switch i32 %x, label %d [i32 1, label %a i32 2, label %a]; a:; ret i32 5; d:; ret i32 6",
        "%s = sub i32 %x, 1; %b = icmp ult i32 %s, 2; %r = select i1 %b, i32 5, i32 6",
    ),
    "a select is an intrinsic": (
        "%b = icmp slt i32 %x, %y; %r = select i1 %b, i32 %x, i32 %y",
        "%r = call i32 @llvm.smin.i32(i32 %x, i32 %y)",
    ),
    "a sum saturates": (
        "%s = add i32 %x, %y; %b = icmp ult i32 %s, %x; %r = select i1 %b, i32 -1, i32 %s",
        "%r = call i32 @llvm.uadd.sat.i32(i32 %x, i32 %y)",
    ),
    "floats commute": (
        "%a = sitofp i32 %x to float; %s = fadd float %a, 2.0; %r = bitcast float %s to i32",
        "%a = sitofp i32 %x to float; %s = fadd float 2.0, %a; %r = bitcast float %s to i32",
    ),
    "a lane is computed alone": (
        VECTOR + "%r = extractelement <2 x i32> %w, i32 1",
        "%e = getelementptr i32, ptr %p, i32 1; %v = load i32, ptr %e; %r = add i32 %v, 2",
    ),
    "a plain load passes a volatile store": (
        "store volatile i32 1, ptr @h; %r = load i32, ptr @g",
        "%r = load i32, ptr @g; store volatile i32 1, ptr @h",
    ),
}

WRONG = {
    "nsw survives reassociation": (
        "%a = add nsw i32 %x, %y; %r = add nsw i32 %a, 7",
        "%a = add nsw i32 %y, 7; %r = add nsw i32 %x, %a",
    ),
    "a signed division is a shift": ("%r = sdiv i32 %x, 4", "%r = ashr i32 %x, 2"),
    "a negation becomes a division": ("%r = sub i32 0, %x", "%r = sdiv i32 %x, -1"),
    "a shift loses its mask": ("%m = and i32 %y, 31; %r = shl i32 %x, %m", "%r = shl i32 %x, %y"),
    "stores change places": (
        "{}; {}; ret i32 0".format(*STORES),
        "{1}; {0}; ret i32 0".format(*STORES),
    ),
    "a load passes a call": (
        "call void @use(i32 0); %r = load i32, ptr %p",
        "%r = load i32, ptr %p; call void @use(i32 0)",
    ),
    "a division passes a call": (
        "call void @use(i32 0); %r = udiv i32 %x, %y",
        "%r = udiv i32 %x, %y; call void @use(i32 0)",
    ),
    "a store to a slot that escapes goes": (
        "%s = alloca i32; store i32 %x, ptr %s; call void @see(ptr %s); ret i32 0",
        "%s = alloca i32; store i32 0, ptr %s; call void @see(ptr %s); ret i32 0",
    ),
    "a volatile load goes": ("%d = load volatile i32, ptr %p; ret i32 0", "ret i32 0"),
    "a fence goes": ("fence seq_cst; ret i32 0", "ret i32 0"),
    "an atomic update changes": (
        "%r = atomicrmw add ptr %p, i32 1 seq_cst",
        "%r = atomicrmw add ptr %p, i32 2 seq_cst",
    ),
    "a loop takes other steps": (
        loop(inside="%v = add i32 %y, %i"),
        loop(inside="%v = add i32 %y, %i", step="add i32 %i, 2"),
    ),
    "floats do not associate": (
        "%f = bitcast i32 %x to float; %a = fadd float %f, 1.0e8; %s = fsub float %a, 1.0e8; "
        "%r = bitcast float %s to i32",
        "ret i32 %x",
    ),
    "the wrong lane": (
        VECTOR + "%r = extractelement <2 x i32> %w, i32 1",
        VECTOR + "%r = extractelement <2 x i32> %w, i32 0",
    ),
    "a long fill is cut short": (
        "call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 400, i1 false); ret i32 0",
        "call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 300, i1 false); ret i32 0",
    ),
}


@pytest.mark.parametrize("name", [*ONE_WAY, *RIGHT])
def test_a_right_change_is_proved(name):
    verdict = judged(*(ONE_WAY | RIGHT)[name])
    assert verdict.outcome is Outcome.PROVED, verdict


@pytest.mark.parametrize("name", [*ONE_WAY, *WRONG])
def test_a_wrong_change_is_refuted(name):
    verdict = judged(*WRONG[name]) if name in WRONG else judged(*reversed(ONE_WAY[name]))
    assert verdict.outcome is Outcome.REFUTED, verdict


def test_a_run_has_the_inputs_that_overflow():
    found = judged("%r = add i32 %x, 1", "%r = add nsw i32 %x, 1").counterexample
    assert dict(found.inputs) == {"%x": 2**31 - 1}
    assert (found.before, found.after) == (2**31, "poison")


def test_promises_of_parameters_count():
    logic = reversed(ONE_WAY["and becomes select"])
    assert judged(*logic, "i32 noundef %x, i1 %c").outcome is Outcome.PROVED
    swap = WRONG["stores change places"]
    assert judged(*swap, "ptr noalias %p, ptr %q").outcome is Outcome.PROVED


def test_what_was_loaded_may_be_poison():
    verdict = judged("%v = load i32, ptr %p; %r = freeze i32 %v", "%r = load i32, ptr %p")
    assert verdict.reason.startswith("the result may be poison")


def test_a_freeze_cannot_sink_into_a_loop():
    sunk = loop(before="%v = freeze i32 %y"), loop(inside="%v = freeze i32 %y")
    assert judged(*sunk).outcome is not Outcome.PROVED


def test_fast_math_is_neither_refuted_nor_invented():
    exact, folded = WRONG["floats do not associate"]
    fast = exact.replace("fadd", "fadd fast").replace("fsub", "fsub fast")
    assert judged(fast, folded).outcome is Outcome.UNKNOWN
    assert judged(fast, exact).outcome is Outcome.PROVED
    assert "has gained" in judged(exact, fast).reason


PROGRAM = """
@n = internal global i32 3
define internal i32 @twice(i32 %a) {; %r = add i32 %a, %a; ret i32 %r; }
define i32 @f(i32 %x) {; %v = load i32, ptr @n; %t = call i32 @twice(i32 5)
  %s = add i32 %t, %v; %r = add i32 %s, %x; ret i32 %r; }
"""


@pytest.mark.parametrize(
    ("old", "new", "name", "outcome"),
    [
        ("call i32 @twice(i32 5)", "add i32 10, 0", "f", Outcome.PROVED),
        ("call i32 @twice(i32 5)", "add i32 11, 0", "f", Outcome.REFUTED),
        ("add i32 %a, %a", "add i32 5, 5", "twice", Outcome.UNKNOWN),
        ("add i32 %a, %a", "add i32 %a, 6", "twice", Outcome.REFUTED),
        ("load i32, ptr @n", "add i32 3, 0", "f", Outcome.UNKNOWN),
        ("load i32, ptr @n", "add i32 4, 0", "f", Outcome.REFUTED),
        ("global i32 3", "global i32 4", "@n", Outcome.UNKNOWN),
    ],
)
def test_what_rests_on_the_whole_module_is_refuted_only_by_a_real_call(old, new, name, outcome):
    assert verdicts(read(PROGRAM), read(PROGRAM.replace(old, new)))[name].outcome is outcome


ELSEWHERE = "store i16 0, ptr %q, align 2; "
MERGED = ELSEWHERE + "store i16 0, ptr %p, align {}; ret i32 0"
BYTES = (
    ELSEWHERE + "store i8 0, ptr %p; %n = getelementptr i8, ptr %p, i64 1; store i8 0, ptr %n; "
    "ret i32 0"
)
IN_SLOT = "%s = alloca i64, align 2; call void @see(ptr %s); %r = load i32, ptr %s, align {}"
USED_TWICE = "call void @use(i32 {}); ret i32 {}"
FROZEN = "%f = freeze i32 undef; " + USED_TWICE.format("%f", "%f")


@pytest.mark.parametrize(
    ("before", "right", "wrong"),
    [
        (BYTES, MERGED.format(1), MERGED.format(2)),
        (IN_SLOT.format(1), IN_SLOT.format(2), IN_SLOT.format(4)),
        (FROZEN, USED_TWICE.format(0, 0), USED_TWICE.format(0, 1)),
    ],
)
def test_what_no_run_shows_is_still_not_proved(before, right, wrong):
    assert judged(before, right).outcome is Outcome.PROVED
    assert judged(before, wrong).outcome is not Outcome.PROVED


def test_a_float_is_not_passed_as_an_integer_is():
    before = read("define i32 @f(i32 %x) {; ret i32 %x; }")
    after = read("define i32 @f(float %x) {; %r = bitcast float %x to i32; ret i32 %r; }")
    assert "signature has changed" in verdicts(before, after)["f"].reason
