from collections import Counter
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from flockmap.analysis import Graph, detect, threads
from flockmap.analysis.agreement import ari
from flockmap.analysis.methods import slpa_memory
from flockmap.analysis.methods.dlpa import connected_labels, link_votes
from flockmap.analysis.methods.slpa import containers
from flockmap.analysis.methods.slpa_memory import remembered_labels
from flockmap.analysis.methods.voting import Dealt
from flockmap.domain.errors import InputError
from tests.support.graphs import EXAMPLE_ARCS, as_memberships, clique_arcs, planted, small_graphs, star_arcs

_random = np.random.default_rng(0)
HEAVILY_WEIGHTED = Graph.from_arcs(_random.integers(400, size=(600, 2)), _random.integers(1, 100, 600))
seeds = st.integers(0, 99)


def test_the_votes_of_the_worked_example():
    by_arc = [11 / 12, 1 / 2, 2 / 3, 5 / 8, 1 / 4, 5 / 8, 1 / 4, 7 / 8, 5 / 6, 1 / 2, 2 / 3]
    expected = np.zeros((7, 7))
    expected[tuple(np.transpose(EXAMPLE_ARCS))] = by_arc
    expected += expected.T
    nodes = np.arange(7, dtype=np.int32)
    voters = link_votes(Graph.from_arcs(EXAMPLE_ARCS), Dealt(np.zeros(7, dtype=bool), nodes, nodes))
    assert voters.votes == pytest.approx(expected[expected > 0], abs=1e-7)


def test_pure_reactors_follow_a_pure_author_although_their_arcs_weigh_nothing():
    assert detect(Graph.from_arcs(star_arcs(20)), "dlpa").sizes.tolist() == [21]


@pytest.mark.parametrize(("bridge", "expected"), [([], [0, 1]), ([(29, 59)], [0, 0])])
def test_a_label_in_a_dense_graph_is_split_only_if_disconnected(bridge, expected):
    graph = Graph.from_arcs(clique_arcs(2, 30) + bridge)
    assert connected_labels(graph, np.zeros(60, dtype=np.int32)).tolist() == np.repeat(expected, 30).tolist()


@given(small_graphs(25), seeds)
@example(HEAVILY_WEIGHTED, 0)
def test_dlpa_ends_with_every_node_on_a_heaviest_label(graph, seed):
    labels = detect(graph, "dlpa", seed).labels
    sent, received = Counter(graph.sources), Counter(graph.targets)
    degree, votes = sent + received, [Counter() for _ in labels]
    for source, target, weight in zip(graph.sources, graph.targets, graph.weights, strict=True):
        vote = weight * (1 - Fraction(sent[source] * received[target], degree[source] * degree[target]))
        votes[source][labels[target]] += vote
        votes[target][labels[source]] += vote
    for label, tally in zip(labels, votes, strict=True):
        assert label in tally
        assert tally[label] == pytest.approx(max(tally.values()))


@pytest.mark.parametrize("method", ["dlpa", "slpa"])
@pytest.mark.parametrize("favoured", [0, 8])
def test_a_node_between_two_groups_follows_its_heavier_arc(method, favoured):
    arcs = [*clique_arcs(2, 8), (16, favoured), (16, 8 - favoured)]
    labels = detect(Graph.from_arcs(arcs, [5] * 112 + [2, 1]), method).labels
    assert labels[16] == labels[favoured] != labels[8 - favoured]


@pytest.mark.parametrize("method", ["dlpa", "slpa", "slpa-overlap"])
@given(small_graphs(40), seeds)
def test_communities_are_connected_and_nobody_is_alone(method, graph, seed):
    found, links = detect(graph, method, seed), graph.soft().to_networkx()
    assert found.unassigned == 0
    assert all(len(ids) > 1 and nx.is_connected(links.subgraph(ids.tolist())) for ids in found.communities)


def plain_slpa(links, rounds, random):
    """SLPA with every memory stored, and the leaves listening last."""
    memory = {node: [node] for node in links}
    for _ in range(rounds):
        for node in sorted(random.permutation(len(links)), key=lambda node: links.degree(node) == 1):
            heard = Counter(memory[other][random.integers(len(memory[other]))] for other in links[node])
            best = [label for label, count in heard.items() if count == max(heard.values())]
            memory[node].append(best[random.integers(len(best))])
    return memory


def test_memories_are_distributed_as_in_a_plain_implementation():
    # Many copies of a triangle with three leaves, enough for the listeners to go in batches.
    shape, copies, rounds = [(0, 1), (1, 2), (2, 0), (3, 0), (4, 0), (5, 1)], 3000, 4
    graph = Graph.from_arcs(np.concatenate([np.add(shape, 6 * copy) for copy in range(copies)]))
    _, frequent = remembered_labels(graph, 0, rounds, threshold=0.4)
    ours, expected = np.zeros((2, 6, 6))
    np.add.at(ours, (frequent.nodes % 6, frequent.communities % 6), 1 / copies)
    links, random = nx.Graph(shape), np.random.default_rng(0)
    for _ in range(copies):
        for node, memory in plain_slpa(links, rounds, random).items():
            expected[node] += (np.bincount(memory, minlength=6) >= 2) / copies
    assert ours == pytest.approx(expected, abs=0.04)


def test_a_node_tied_to_two_groups_alike_belongs_to_both():
    graph = Graph.from_arcs(clique_arcs(2, 10) + [(20, node) for node in (0, 1, 2, 10, 11, 12)])
    found = detect(graph, "slpa-overlap", threshold=0.2)
    assert sorted(ids.tolist() for ids in found.communities) == [[*range(10), 20], [*range(10, 21)]]


@given(small_graphs(40), seeds, st.sampled_from([0.01, 0.1, 0.3]))
def test_the_cover_extends_the_partition_and_nests_nothing(graph, seed, threshold):
    cover = [set(ids) for ids in detect(graph, "slpa-overlap", seed, threshold=threshold).communities]
    assert all(sum(inner <= outer for outer in cover) == 1 for inner in cover)
    assert all(any(set(ids) <= outer for outer in cover) for ids in detect(graph, "slpa", seed).communities)


@given(small_graphs(40), seeds)
def test_the_highest_threshold_leaves_the_partition(graph, seed):
    assert (
        ari(detect(graph, "slpa-overlap", seed, threshold=1).labels, detect(graph, "slpa", seed).labels) == 1
    )


def test_a_nested_or_repeated_community_maps_to_its_largest_container():
    cover = as_memberships([{0, 1}, {0, 1, 2}, {0, 1, 2, 3}, {3, 4}, {3, 4}, {0, 4}])
    assert containers(cover).tolist() == [2, 2, 2, 3, 3, 5]


@pytest.mark.parametrize("given", [{"rounds": 0}, {"rounds": 10**6}, {"threshold": 0}, {"threshold": np.nan}])
def test_slpa_refuses_parameters_out_of_range(given):
    with pytest.raises(InputError, match=f"{next(iter(given))} must be"):
        detect(Graph.from_arcs(EXAMPLE_ARCS), "slpa-overlap", **given)


def test_slpa_in_lanes_finds_the_groups_whatever_the_number_of_threads(monkeypatch):
    graph, truth = planted()
    monkeypatch.setattr(slpa_memory, "LINKS_FOR_LANES", 0)
    results = []
    for count in (1, 3):
        monkeypatch.setattr(threads, "thread_count", lambda count=count: count)
        results.append(detect(graph, "slpa-overlap", threshold=0.01).memberships)
    assert np.array_equal(*results)
    assert ari(detect(graph, "slpa").labels, truth) > 0.95
