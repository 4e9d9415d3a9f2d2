"""The search for citations, on made-up models whose sources are known."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skxai._citations.effects import Effects
from skxai._citations.search import ClaimSearch, rank_sentences, run_in_turns

N_SENTENCES = 10


class Oracle:
    """Each claim lists its facts as (effect, the sentences of which any one supplies it)."""

    def __init__(self, *claims):
        self.claims, self.n_passes = claims, 0

    def masked_outputs(self, requests, response):
        [[without]], self.n_passes = requests, self.n_passes + 1
        values = [
            -sum(effect for effect, holders in facts if set(holders) <= set(without))
            for facts in self.claims
        ]
        return [np.array([[*values, sum(values)]], float)]


def search(oracle, order=range(N_SENTENCES), budget=100):
    effects = Effects(oracle, SimpleNamespace(n_words=N_SENTENCES), budget)
    estimates = -np.argsort(list(order)) * 1.0
    searches = [ClaimSearch(effects, column, estimates) for column in range(len(oracle.claims))]
    run_in_turns(effects, [one.requests() for one in searches])
    return searches


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ([(20, [0])], [{0}]),
        ([(20, [3])], [{3}]),
        ([(20, [0, 1])], [{0, 1}]),
        ([(20, [0, 3])], [{0, 3}]),
        ([(20, [0, 1, 2, 4, 5])], [{0, 1, 2, 4, 5}]),
        ([(10, [0]), (12, [1])], [{1}, {0}]),  # both are needed, so neither stands in
        ([(20, [0]), (15, [1, 2])], [{0}, {1, 2}]),
        ([(20, [0, 2]), (15, [1, 3])], [{0, 2}, {1, 3}]),
        ([(20, [0]), (5, [0, 1])], [{0}]),  # the second covers only a small part
        ([(5, [0]), (15, [0, 1])], [{0, 1}]),
        ([(0.4, [sentence]) for sentence in range(10)], []),
    ],
)
def test_groups(facts, expected):
    [found] = search(Oracle(facts))
    assert found.groups() == expected
    assert found.is_finished
    assert found.needs_sources() == bool(expected)


def test_a_claim_that_needs_the_sources_is_never_cleared_for_want_of_a_sentence():
    [spread] = search(Oracle([(2, [sentence]) for sentence in range(10)]))
    [cut_short] = search(Oracle([(4, [5])]), budget=4)
    for found in (spread, cut_short):
        assert (found.groups(), found.needs_sources()) == ([], True)
    assert not cut_short.is_finished


def test_one_perturbed_prompt_serves_all_claims():
    alone, together = Oracle([(20, [0, 1])]), Oracle(*[[(20, [0, 1])]] * 5)
    search(alone)
    assert [one.groups() for one in search(together)] == [[{0, 1}]] * 5
    assert together.n_passes == alone.n_passes == 5


FACTS = st.lists(
    st.tuples(st.integers(1, 30), st.lists(st.integers(0, 9), min_size=1, max_size=3)),
    min_size=1,
    max_size=4,
)


@given(st.lists(FACTS, min_size=1, max_size=3), st.permutations(range(10)), st.integers(3, 30))
def test_the_budget_holds_and_only_sentences_that_matter_are_cited(claims, order, budget):
    oracle = Oracle(*claims)
    searches = search(oracle, order, budget)
    ranking = rank_sentences(searches[0].effects, -np.argsort(order) * 1.0, may_measure=True)
    assert oracle.n_passes <= budget
    assert sorted(ranking) == list(range(10))
    for facts, found in zip(claims, searches, strict=True):
        cited = [sentence for group in found.groups() for sentence in group]
        assert len(cited) == len(set(cited))
        assert set(cited) <= {sentence for _, holders in facts for sentence in holders}


def test_the_ranking_takes_the_largest_measured_fall_at_each_place():
    effects = Effects(Oracle([(5, [0]), (9, [1]), (20, [1, 2])]), SimpleNamespace(n_words=10), 12)
    assert rank_sentences(effects, -np.arange(10.0), may_measure=True)[:3] == [1, 2, 0]
