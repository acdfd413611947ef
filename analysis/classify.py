"""Extend a researcher's labels to the other accounts, and measure how far the guesses can be trusted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..domain.errors import InputError, NoLinksError
from .detection import UNASSIGNED
from .graph import Graph
from .joining import Joined, join
from .registry import check_seed, detect
from .scoring import LONGEST_LABEL, MatchedLabels, match_labels
from .threads import in_parallel

if TYPE_CHECKING:
    from .classifiers import FollowedCommunity, Guesses, Spreading

RULES = ("spreading", "paper")
DEFAULT_RULE = "spreading"
DEFAULT_MIN_CONFIDENCE = 0.7
FOLDS = 10
# Nothing shows that a label with one example spreads at all. This is Laplace's estimate after one case.
LONE_LABEL_TRUST = 2 / 3
# Memory grows with accounts times labels. More than this is a column of names, not of classes.
MOST_LABELS = 500


@dataclass(frozen=True, eq=False)
class Classification:
    """Every array is aligned with `ids`."""

    ids: NDArray[Any]
    labels: NDArray[np.object_]  # text, or None where the rule is unsure
    confidence: NDArray[np.float64]  # the chance of being right; 1 if given, and 0 with no evidence at all
    given: NDArray[np.bool_]
    summary: dict[str, Any]  # fit for JSON and MongoDB


def classify(
    graph: Graph,
    labels: Mapping[str, str],
    *,
    rule: str = DEFAULT_RULE,
    min_confidence: float = DEFAULT_MIN_CONFIDENCE,
    seed: int = 0,
    further: Sequence[Graph] = (),
) -> Classification:
    """Label the accounts of `graph`, and of `further`, from `labels`, which maps an id, as text, to a label.

    `further` graphs say whom accounts follow, and so place those outside `graph`: for example, the directed
    graph when `graph` is its hard links.
    Accuracy is measured, and confidence calibrated, by hiding each tenth of the given labels in turn.
    """
    check_options(rule, min_confidence, seed)
    whole = join(graph, further)
    known = _usable(whole.ids, labels)
    guesser = _guesser(rule, graph, whole, known, seed)
    guesses, hidden, fallbacks = _guess_and_validate(guesser, known, len(whole.ids), seed)

    has_evidence = hidden.codes != UNASSIGNED
    # A label's only example can never be guessed. Such misses stand for the classes that nobody has labelled
    # yet, unless the researcher has given just one account for each camp, which leaves nothing to check.
    is_lone = np.bincount(known.codes) == 1
    telling = has_evidence & ~is_lone.all()
    trust = np.where(is_lone & ~is_lone.all(), LONE_LABEL_TRUST, 1)
    weights = _calibration(hidden.signs[telling], (hidden.codes == known.codes)[telling])
    confidence = _confidence(guesses, weights, trust)
    codes = np.where(guesses.codes == UNASSIGNED, np.bincount(known.codes).argmax(), guesses.codes)
    given = np.zeros(len(whole.ids), dtype=np.bool_)
    codes[known.nodes], confidence[known.nodes], given[known.nodes] = known.codes, 1, True
    codes[confidence < min_confidence] = UNASSIGNED

    checks = _Checks(
        known.codes,
        np.where(has_evidence, hidden.codes, fallbacks),
        _confidence(hidden, weights, trust) >= min_confidence,
        possible=not is_lone.all(),
    )
    summary = {"rule": rule, "min_confidence": float(min_confidence), "seed": int(seed)}
    summary |= {"outside_graph": len(whole.ids) - graph.n_nodes} | _summary(known, codes[~given], checks)
    # The spare last slot is the one that UNASSIGNED indexes.
    names = np.array([*known.names, None], dtype=object)
    return Classification(whole.ids, names[codes], confidence, given, summary)


def check_options(rule: str, min_confidence: float, seed: int) -> None:
    if rule not in RULES:
        raise InputError(f"There is no rule {rule!r}. The rules are: {', '.join(RULES)}.")
    if not 0 <= min_confidence <= 1:
        raise InputError(
            f"The least confidence must be a number from 0 to 1, such as 0.8, not {min_confidence}."
        )
    check_seed(seed)


def _usable(ids: NDArray[Any], labels: Mapping[str, str]) -> MatchedLabels:
    """Match the labels to nodes, keeping only the names that some node has."""
    if len(ids) == 0:
        raise NoLinksError("The graph has no links to classify by. Choose another relation, or soft links.")
    known = match_labels(ids, labels)
    used, codes = np.unique(known.codes, return_inverse=True)
    if len(used) == 0:
        raise InputError(
            f"None of the {len(labels):,} labels can be used: {known.unmatched:,} are for accounts outside "
            f"the graph, and {known.left_out:,} are empty or ambiguous. Name accounts as the graph does, "
            f"for example {str(ids[0])!r}."
        )
    if len(used) == 1:
        raise InputError(
            f"Every labelled account in the graph is {known.names[used[0]][:LONGEST_LABEL]!r}. "
            "Label some accounts of another kind too, so that there is something to tell apart."
        )
    if len(used) > MOST_LABELS:
        raise InputError(
            f"There are {len(used):,} different labels, and the limit is {MOST_LABELS}. "
            "Check that the label column holds classes, such as parties, and merge the rare ones."
        )
    return known._replace(codes=codes, names=[known.names[code] for code in used])


def _guesser(
    rule: str, graph: Graph, whole: Joined, known: MatchedLabels, seed: int
) -> "Spreading | FollowedCommunity":
    # Imported on use, so that reading the defaults does not load SciPy.
    from .classifiers import FollowedCommunity, Spreading

    if rule == "spreading":
        return Spreading(whole.extended(), known.nodes, len(known.names))
    communities = np.full(len(whole.ids), UNASSIGNED, dtype=np.int32)
    communities[whole.inside] = detect(graph, "louvain", seed).labels
    return FollowedCommunity(*whole.follows(), communities, len(known.names))


def _guess_and_validate(
    guesser: "Spreading | FollowedCommunity", known: MatchedLabels, n_nodes: int, seed: int
) -> "tuple[Guesses, Guesses, NDArray[np.int64]]":
    """Guess for every node, and for each labelled one with its fold hidden.

    The third result is, for each labelled node, the commonest label outside its fold.
    """
    order = np.random.default_rng(seed).permutation(len(known.nodes))
    # Dealing the accounts out label by label leaves each fold some examples of each.
    order = order[np.argsort(known.codes[order], kind="stable")]
    folds = [order[fold::FOLDS] for fold in range(min(FOLDS, len(order)))]

    def guess(fold: NDArray[np.int64] | None) -> "Guesses":
        if fold is None:
            return guesser.guess(known.nodes, known.codes, np.arange(n_nodes))
        return guesser.guess(np.delete(known.nodes, fold), np.delete(known.codes, fold), known.nodes[fold])

    guesses, *by_fold = in_parallel(guess, [None, *folds])
    back = np.argsort(np.concatenate(folds))
    hidden = guesses._make(np.concatenate(column)[back] for column in zip(*by_fold, strict=True))
    commonest = [np.full(len(fold), np.bincount(np.delete(known.codes, fold)).argmax()) for fold in folds]
    return guesses, hidden, np.concatenate(commonest)[back]


def _calibration(signs: NDArray[np.float64], right: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Fit a logistic regression of being right on the signs, and return its weights, the intercept last.

    A normal prior centres it on the rule's own reckoning, which stands when there are few labels to check.
    """
    from scipy.optimize import minimize

    rows = np.column_stack([signs, np.ones(len(signs))])
    prior = np.eye(rows.shape[1])[0]

    def loss(weights: NDArray[np.float64]) -> float:
        odds = rows @ weights
        return np.sum(np.logaddexp(0, odds) - right * odds) + np.sum((weights - prior) ** 2)

    return minimize(loss, prior).x


def _confidence(
    guesses: "Guesses", weights: NDArray[np.float64], trust: NDArray[np.float64]
) -> NDArray[np.float64]:
    odds = guesses.signs @ weights[:-1] + weights[-1]
    # Only a given label is certain. Rounding makes the threshold agree with the figure that is exported.
    chance = np.clip(np.round(trust[guesses.codes] * (1 + np.tanh(odds / 2)) / 2, 3), 0.001, 0.999)
    return np.where(guesses.codes == UNASSIGNED, 0, chance)


@dataclass(frozen=True, eq=False)
class _Checks:
    """For each labelled account: its label, the guess made without it, and whether that was sure enough."""

    truth: NDArray[np.int64]
    guessed: NDArray[np.int64]
    answered: NDArray[np.bool_]
    possible: bool  # not with one account for each label, when every hidden guess has to be wrong

    def scores(self, among: NDArray[np.bool_]) -> dict[str, float | None]:
        right, among = self.truth == self.guessed, among & self.possible
        return {
            "coverage": _share(self.answered[among]),
            "accuracy": _share(right[among & self.answered]),
            "accuracy_without_threshold": _share(right[among]),
        }

    def precision(self, code: int) -> float | None:
        return _share(self.truth[self.possible & self.answered & (self.guessed == code)] == code)


def _share(flags: NDArray[np.bool_]) -> float | None:
    return float(flags.mean()) if len(flags) else None


def _summary(known: MatchedLabels, guessed: NDArray[np.int64], checks: _Checks) -> dict[str, Any]:
    n_given = np.bincount(known.codes)
    unsure, *n_classified = np.bincount(guessed + 1, minlength=len(n_given) + 1).tolist()
    return {
        "accounts": len(known.nodes) + len(guessed),
        "given": len(known.nodes),
        "unmatched": known.unmatched,
        "left_out": known.left_out,
        "classified": len(guessed) - unsure,
        "unsure": unsure,
        "coverage": _share(guessed != UNASSIGNED),
        "cross_validation": checks.scores(np.ones(len(known.nodes), dtype=np.bool_))
        | {"folds": min(FOLDS, len(known.nodes)), "majority_baseline": int(n_given.max()) / len(known.nodes)},
        "classes": [
            {
                "label": known.names[code][:LONGEST_LABEL],
                "given": int(n_given[code]),
                "classified": n_classified[code],
                "cross_validation": checks.scores(known.codes == code)
                | {"precision": checks.precision(code)},
            }
            for code in np.argsort(-n_given, kind="stable").tolist()
        ],
    }
