"""The collector's stress mode notices a GC map that lacks a root."""

import pytest
from lowerdeck.dialects import mach
from lowerdeck.dialects.lir.sites import GC_MAP
from lowerdeck.plugins.java import JavaBuild
from lowerdeck.transforms.lir.java.gc_maps import GCMaps
from support import ENVIRONMENT, need, run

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
    result = run(output, check=False, env={**ENVIRONMENT, "LOWERDECK_GC_STRESS": "1"})
    return result.returncode, result.stdout


def test_whole_maps_survive_stress(classes, tmp_path):
    assert under_stress(classes, tmp_path / "roots") == (0, "28\n")


@pytest.mark.parametrize(("method", "kind"), [("inSlot", mach.Slot), ("inRegister", mach.Reg)])
def test_a_missing_root_fails_under_stress(method, kind, classes, tmp_path, monkeypatch):
    find_roots, removed = GCMaps.run, []

    def lose_one(self, function):
        find_roots(self, function)
        if function.sym_name.data.startswith(f"method.Roots.{method}"):
            op = next(op for op in function.instructions() if GC_MAP in op.attributes)
            root, *rest = op.attributes[GC_MAP].data
            op.attributes[GC_MAP] = mach.Form(tuple(rest))
            removed.append(type(root))

    monkeypatch.setattr(GCMaps, "run", lose_one)
    assert under_stress(classes, tmp_path / "roots") != (0, "28\n")
    assert removed == [kind]
