"""Every plan fills its array, costs what it says, and is no worse than the plain block rule."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lowerdeck.frontends.sysy.planner import Action, CostModel, Plan, Step, Word, plan

CONSTANT, VARIABLE = Word.CONSTANT, Word.VARIABLE
arrays = st.lists(st.sampled_from([None, None, CONSTANT, VARIABLE]), min_size=1, max_size=40)
costs = st.integers(0, 6)
models = st.just(CostModel()) | st.builds(CostModel, st.integers(1, 8), costs, costs, costs, costs)


def plan_for(array, model):
    return plan(len(array), {at: word for at, word in enumerate(array) if word}, model)


def store_cost(words, model):
    return sum(model.store_variable if word is VARIABLE else model.store_constant for word in words)


def check(chosen, array, model):
    memory, cost = ["garbage"] * len(array), 0
    for step in chosen.steps:
        words = array[step.start : step.stop]
        if step.action is Action.STORE:
            cost += store_cost(words, model)
        else:
            assert step.start % model.block_words == len(words) % model.block_words == 0
            is_copy = step.action is Action.COPY
            each = model.copy_block if is_copy else model.clear_block
            cost += each * len(words) // model.block_words
            words = [word if is_copy and word is CONSTANT else None for word in words]
        memory[step.start : step.stop] = words
    assert memory == array
    assert cost == chosen.cost


def block_rule(array, model):
    """Store a block of variables, clear one of zeros, and copy and patch any other."""
    whole = len(array) - len(array) % model.block_words
    cost = store_cost(array[whole:], model)
    for start in range(0, whole, model.block_words):
        block = array[start : start + model.block_words]
        if set(block) != {VARIABLE}:
            cost += model.clear_block if set(block) == {None} else model.copy_block
        cost += block.count(VARIABLE) * model.store_variable
    return cost


@settings(max_examples=400)
@given(arrays, models)
def test_plans(array, model):
    chosen = plan_for(array, model)
    check(chosen, array, model)
    assert chosen.cost <= block_rule(array, model)
    ends = {(step.action, step.stop) for step in chosen.steps}
    assert not any((step.action, step.start) in ends for step in chosen.steps)


def test_a_cheaper_way_is_taken():
    array = [VARIABLE, None, None, None, VARIABLE, VARIABLE, VARIABLE, CONSTANT]
    assert (plan_for(array, CostModel()).cost, block_rule(array, CostModel())) == (10, 12)


def test_a_plan_that_misses_a_word_is_caught():
    with pytest.raises(AssertionError):
        check(Plan((Step(Action.COPY, 0, 4),), 2), [CONSTANT, VARIABLE, None, None], CostModel())
