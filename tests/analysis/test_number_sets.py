"""At four bits, each operation on `NumberSet` agrees with Python's sets."""

from itertools import product

from lowerdeck.analysis.folding import INTEGER_COMPARISONS, fold_integers, signed
from lowerdeck.analysis.number_sets import NumberSet

ALL = set(range(16))
TESTS = list(product(INTEGER_COMPARISONS, range(-8, 8)))


def test_a_comparison_gives_the_numbers_for_which_it_holds():
    for comparison, bound in TESTS:
        holding = {x for x in ALL if fold_integers(comparison, [signed(x, 4), bound], 4, 1)}
        numbers = NumberSet.where(comparison, bound, 4)
        assert (set(numbers), set(~numbers)) == (holding, ALL - holding)
        assert set(numbers.moved(-5)) == {(x - 5) % 16 for x in holding}


def test_a_union_is_a_run_only_if_its_numbers_follow_each_other():
    sets = {NumberSet.where(comparison, bound, 4) for comparison, bound in TESTS}
    for first, second in product(sets, sets):
        union = {*first, *second}
        starts = [x for x in union if (x - 1) % 16 not in union]
        assert (first | second).as_run() == ((starts[0], len(union)) if len(starts) == 1 else None)
