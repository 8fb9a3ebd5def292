"""GC maps hold every root under register pressure, and stress mode notices one that does not."""

import random

import pytest
from lowerdeck.dialects import mach
from lowerdeck.dialects.lir.sites import GC_MAP
from lowerdeck.plugins.java import JavaBuild
from lowerdeck.transforms.lir.java.gc_maps import GCMaps
from support import ENVIRONMENT, need, run

STRESS = {**ENVIRONMENT, "LOWERDECK_GC_STRESS": "1"}
SOURCE = """
public class Roots {
    static int[] made(int depth) { return depth > 0 ? made(depth - 1) : new int[] {7}; }

    static int inSlot(int[] held) { return made(3)[0] + held[0]; }

    static int inRegister(int[] held) { return new int[held[0]].length + held[0]; }

    public static void main(String[] args) {
        System.out.println(inSlot(made(0)) + inRegister(made(0)));
    }
}
"""


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    need("javac")
    folder = tmp_path_factory.mktemp("roots")
    (folder / "Roots.java").write_text(SOURCE)
    run("javac", "Roots.java", cwd=folder)
    return folder


def under_stress(classes, output):
    JavaBuild([classes], "Roots", optimize=False, jobs=1).executable(output)
    result = run(output, check=False, env=STRESS)
    return result.returncode, result.stdout


def test_whole_maps_survive_stress(classes, tmp_path):
    assert under_stress(classes, tmp_path / "roots") == (0, "28\n")


@pytest.mark.parametrize(("method", "kind"), [("inSlot", mach.Slot), ("inRegister", mach.Reg)])
def test_a_missing_root_fails_under_stress(method, kind, classes, tmp_path, monkeypatch):
    find_roots, removed = GCMaps.run, []

    def lose_one(self, function, machine):
        find_roots(self, function, machine)
        if function.sym_name.data.startswith(f"method.Roots.{method}"):
            op = next(op for op in function.instructions() if GC_MAP in op.attributes)
            root, *rest = op.attributes[GC_MAP].data
            op.attributes[GC_MAP] = mach.Form(tuple(rest))
            removed.append(type(root))

    monkeypatch.setattr(GCMaps, "run", lose_one)
    assert under_stress(classes, tmp_path / "roots") != (0, "28\n")
    assert removed == [kind]


STATEMENTS = (
    "{a} = new Cell({b}.value + i, {c});",
    "{{ Cell t = {a}; {a} = {b}; {b} = {c}; {c} = t; }}",
    "{a} = (sum & 1) == 0 ? {b} : {c};",
    "if ({a}.next != null) {b} = {a}.next;",
    "{a} = pick(i, {b}, {c}, {a}, {c}, {b}, {c}, {a}, {b});",
    "try {{ {a} = {b}; {a} = risky({c}, sum); }} catch (Error e) {{ sum += {a}.value; }}",
    "for (Cell c = {a}; c != null && c.value % 5 != 0; c = c.next) sum += c.value ^ {b}.value;",
    "cells[i & 3] = {a}; {b} = cells[sum & 3];",
    "synchronized ({a}) {{ sum = sum * 31 + {b}.value / ({c}.value | 1); }}",
)
CROWD = """
public class Crowd {{
    record Cell(int value, Cell next) {{}}
    static final Error FAILURE = new Error();

    static Cell pick(int i, Cell a, Cell b, Cell c, Cell d, Cell e, Cell f, Cell g, Cell h) {{
        if (i > 2) return pick(i - 1, h, a, b, c, d, e, f, new Cell(i, g));
        return new Cell(a.value - h.value, i == 1 ? g : f);
    }}

    static Cell risky(Cell cell, int sum) {{
        if (sum % 3 == 0) throw FAILURE;
        return sum % 3 == 1 ? risky(new Cell(sum, cell), sum / 3) : cell;
    }}
    {methods}
    public static void main(String[] args) {{ {calls} }}
}}
"""


def crowded_method(name, rng):
    """More references than registers, moved about between allocations, calls and handlers."""
    cells = [f"c{number}" for number in range(rng.randint(4, 24))]
    statements = [
        rng.choice(STATEMENTS).format(**dict(zip("abc", rng.sample(cells, 3), strict=True)))
        for _ in range(rng.randint(6, 16))
    ]
    return f"""
    static int {name}(int sum) {{
        Cell {", ".join(f"{cell} = new Cell(sum += 7, null)" for cell in cells)};
        Cell[] cells = {{c0, c1, c2, c3}};
        for (int i = 0; i < 9; i++) {{ {" ".join(statements)} }}
        {" ".join(f"sum = sum * 31 + {cell}.value;" for cell in cells)}
        return sum;
    }}"""


def test_crowded_methods_survive_stress(sweep, tmp_path):
    need("javac", "java")
    rng, names = random.Random(3), [f"m{number}" for number in range(60 if sweep else 4)]
    methods = "".join(crowded_method(name, rng) for name in names)
    calls = " ".join(f"System.out.println({name}(args.length));" for name in names)
    (tmp_path / "Crowd.java").write_text(CROWD.format(methods=methods, calls=calls))
    run("javac", "Crowd.java", cwd=tmp_path)
    expected = run("java", "-cp", tmp_path, "Crowd").stdout
    for optimize in (False, True):
        JavaBuild([tmp_path], "Crowd", optimize, jobs=1).executable(tmp_path / "crowd")
        assert run(tmp_path / "crowd", env=STRESS).stdout == expected
