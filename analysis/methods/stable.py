"""Leiden at a resolution chosen from the data, reduced to its large groups."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...domain.errors import InputError
from ..confidence import as_counterparts
from ..detection import UNASSIGNED, Grouping
from ..engine.levels import Labels, intersection
from ..graph import Graph
from ..sizes import least_large_size
from .stable_choice import Choice, choose, choose_for, has_scale_with, other_scales
from .stable_groups import fold_small, merge_down
from .stable_lumps import are_hidden_groups, suspected_lumps, usual_strength
from .stable_scales import Scale, Scanner

FIRST_RUNS, MOST_RUNS = 4, 8
# If the first runs dispute no more than this share of the accounts, further ones would add little.
SETTLED = 0.005


def stable(graph: Graph, seed: int, *, groups: int | None = None) -> Grouping:
    """Find the large groups at the best supported stable resolution, or exactly `groups` of them.

    Small groups are left unassigned. Confidence is the share of independent Leiden runs that agree.
    """
    if groups is not None and groups < 1:
        raise InputError(f"The number of groups must be at least 1, not {groups}.")
    scanner = Scanner(graph, seed)
    scales = scanner.scan()
    if groups is None:
        return _as_chosen(graph, scanner, scales, choose(scales))
    return _as_asked(graph, scanner, scales, groups)


def _as_chosen(graph: Graph, scanner: Scanner, scales: list[Scale], choice: Choice) -> Grouping:
    chosen = choice.scale
    labels = fold_small(graph, scanner.of_accounts(scanner.polished(chosen)))
    opened = _opened(graph, labels, scanner.seed) if choice.is_stable else []
    # Runs on the whole graph cannot see inside a lump, so they are told its parts, which had their own runs.
    parts, sureness = np.zeros(graph.n_nodes, dtype=np.uint32), np.ones(graph.n_nodes)
    first_free = labels.max() + 1
    for members, inner in opened:
        labels[members] = np.where(inner.labels == UNASSIGNED, UNASSIGNED, inner.labels + first_free)
        first_free += inner.labels.max() + 1
        parts[members], sureness[members] = inner.labels + 2, inner.confidence

    def run(index: int) -> NDArray[np.int32]:
        again = scanner.of_accounts(scanner.repeated(chosen.resolution, index))
        return intersection(again.view(np.uint32), parts).view(np.int32) if opened else again

    labels, confidence = _consensus(scanner, labels, run)
    details: dict[str, Any] = _details(choice, scales) | {"lumps_opened": len(opened)}
    if opened:
        sizes = np.bincount(labels + 1)[1:]
        details["groups"] = int(np.count_nonzero(sizes >= least_large_size(sizes, graph.n_nodes)))
        details["note"] += (
            f" That resolution lumps lighter groups together, so {len(opened):,} of its groups "
            f"{'is' if len(opened) == 1 else 'are'} given in parts."
        )
    return Grouping(labels, confidence=confidence * sureness, details=details)


def _opened(graph: Graph, labels: NDArray[np.int32], seed: int) -> list[tuple[NDArray[np.int64], Grouping]]:
    """Return the members and the parts of each group that has well supported ones as a graph of its own."""
    opened, usual = [], usual_strength(graph, labels)
    for lump in suspected_lumps(graph, labels, seed):
        scanner = Scanner(lump, seed)
        scales = scanner.scan()
        choice = choose(scales)
        is_supported = choice.is_stable and choice.scale.evidence.plain_saving > 0
        if is_supported and are_hidden_groups(scanner.weigher.totals(choice.scale.groups), lump, usual):
            opened.append((lump.ids, _as_chosen(lump, scanner, scales, choice)))
    return opened


def _as_asked(graph: Graph, scanner: Scanner, scales: list[Scale], groups: int) -> Grouping:
    if not has_scale_with(groups, scales) and (free := choose(scales)).is_stable:
        # No one resolution gives that many, but the parts of a lump may make them up.
        unasked = _as_chosen(graph, scanner, scales, free)
        if unasked.details["lumps_opened"] and groups <= len(np.unique(unasked.labels[unasked.labels >= 0])):
            return _reduced(graph, unasked, groups)
    choice = choose_for(groups, scales)

    def reduced(of_hosts: Labels) -> NDArray[np.int32]:
        return merge_down(graph, scanner.of_accounts(of_hosts), groups)

    # Not polished, which could change the number of groups.
    labels, confidence = _consensus(
        scanner,
        reduced(choice.scale.groups),
        lambda index: reduced(scanner.repeated(choice.scale.resolution, index)),
    )
    return Grouping(
        labels,
        confidence=confidence,
        details=_details(choice, scales) | {"groups": groups, "lumps_opened": 0},
    )


def _reduced(graph: Graph, found: Grouping, groups: int) -> Grouping:
    details = found.details | {"groups": groups}
    if groups < found.details["groups"]:
        note = f"The {found.details['groups']:,} stable groups were reduced to the number asked for."
        details |= {"is_stable": False, "note": note}
    return replace(found, labels=merge_down(graph, found.labels, groups), details=details)


def _consensus(
    scanner: Scanner, labels: NDArray[np.int32], run: Callable[[int], NDArray[np.int32]]
) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
    """Let fresh runs vote on `labels`. Return the outcome, and the share of the runs that agree with it."""

    def vote(index: int) -> NDArray[np.int32]:
        return as_counterparts(run(index), labels)

    votes = scanner.each(vote, range(FIRST_RUNS))
    if np.mean(_agreeing(labels, votes) < FIRST_RUNS) > SETTLED:
        votes += scanner.each(vote, range(FIRST_RUNS, MOST_RUNS))
    agreed = _by_majority(labels, votes)
    return agreed, _agreeing(agreed, votes) / len(votes)


def _details(choice: Choice, scales: list[Scale]) -> dict[str, Any]:
    others = [_described(scale) for scale in other_scales(scales, choice.scale)]
    return _described(choice.scale) | {"is_stable": choice.is_stable, "note": choice.note, "scales": others}


def _described(scale: Scale) -> dict[str, Any]:
    return {
        "resolution": scale.resolution,
        "groups": scale.n_large,
        "stability": round(scale.stability, 3),
        "bits_saved": round(scale.evidence.saving, 3),
    }


def _agreeing(labels: NDArray[np.int32], votes: list[NDArray[np.int32]]) -> NDArray[np.uint8]:
    return np.asarray(np.sum([vote == labels for vote in votes], axis=0, dtype=np.uint8))


def _by_majority(labels: NDArray[np.int32], votes: list[NDArray[np.int32]]) -> NDArray[np.int32]:
    """Move each account to the group in which more than half of the runs put it, if there is one."""
    doubted = np.flatnonzero(_agreeing(labels, votes) < len(votes) / 2)
    cast = np.sort([vote[doubted] for vote in votes], axis=0)
    # A value that fills more than half of a sorted column stands in its middle.
    middle = cast[len(votes) // 2]
    wins = (np.sum(cast == middle, axis=0) > len(votes) / 2) & (middle != UNASSIGNED)
    movers, targets = doubted[wins], middle[wins]
    # Runs that merge two groups have fallen to a coarser scale, and say nothing about single accounts.
    sizes = np.bincount(labels + 1)
    survives = 2 * np.bincount(labels[movers] + 1, minlength=len(sizes)) < sizes
    survives[UNASSIGNED + 1] = True
    allowed = survives[labels[movers] + 1]
    labels = labels.copy()
    labels[movers[allowed]] = targets[allowed]
    return labels
