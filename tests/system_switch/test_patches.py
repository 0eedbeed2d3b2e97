import copy
import json
from enum import StrEnum

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from system_switch.patches import Differ, NotJsonError, apply

PHRASES = st.sampled_from(["é", "a few words " * 3, "x" * 150, "\n"])
TEXTS = st.lists(PHRASES, max_size=9).map("".join)
VALUES = st.recursive(
    st.none() | st.integers(2, 5) | TEXTS,
    lambda parts: st.lists(parts, max_size=12) | st.dictionaries(st.sampled_from("abc"), parts),
    max_leaves=15,
)


def patched(old, new):
    return apply(old, json.loads(json.dumps(Differ().diff(old, new))))


@settings(max_examples=150)
@given(st.tuples(VALUES, VALUES) | st.tuples(TEXTS, TEXTS))
def test_a_patch_turns_the_old_value_into_the_new_and_leaves_the_old_alone(values):
    old, new = values
    before = copy.deepcopy(old)
    assert patched(old, new) == new
    assert old == before


@given(st.randoms(use_true_random=True))
def test_a_patch_follows_any_edit_of_a_long_list_or_text(random):
    old = [random.randrange(random.choice([2, 1000])) for _ in range(random.randrange(400))]
    new = list(old)
    for _ in range(random.randrange(5)):
        at = random.randrange(len(new) + 1)
        new[at : at + random.randrange(30)] = random.choices(range(9), k=random.randrange(30))
    assert patched(old, new) == new
    assert patched(str(old), str(new)) == str(new)


def numbers(start, stop):
    return [f"item {n}" for n in range(start, stop)]


@pytest.mark.parametrize(
    "state",
    [
        lambda n: {"n": n, "log": numbers(0, n)},
        lambda n: {"queue": numbers(n, 2 * n)},
        lambda n: {"newest first": numbers(0, n)[::-1]},
        lambda n: {"seen": dict.fromkeys(numbers(0, n), True)},
        lambda n: {"left": dict.fromkeys(numbers(n, 5000), 0)},
        lambda n: [{"name": "a", "said": numbers(0, n)}, {"name": "b", "said": numbers(0, n)}],
        lambda n: json.dumps({"n": n, "a": numbers(0, n), "b": numbers(n, 2 * n), "m": n}),
    ],
)
def test_a_patch_is_as_small_as_the_change(state):
    old, new = state(2000), state(2001)
    assert len(json.dumps(Differ().diff(old, new))) < 500
    assert patched(old, new) == new


def test_the_order_of_keys_and_the_type_of_a_number_are_kept():
    assert list(patched({"a": 1, "b": 2}, {"b": 2, "a": 1})) == ["b", "a"]
    assert patched({"a": 1}, {"a": True})["a"] is True


def test_tuples_and_subclasses_come_back_plain():
    differ = Differ()
    patch = differ.diff({}, {"at": (1, 2), "way": StrEnum("Way", "north").north})
    assert repr(apply({}, patch)) == "{'at': [1, 2], 'way': 'north'}"
    assert differ.converted


@pytest.mark.parametrize("value", [{1}, {1: 2}, float("nan"), b"x", [object()]])
def test_what_is_not_json_is_refused(value):
    with pytest.raises(NotJsonError):
        Differ().diff({"a": []}, {"a": value})
