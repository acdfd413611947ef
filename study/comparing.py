"""Compare methods on one graph."""

import logging
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from typing import Any

from ..analysis import METHODS, Detection
from ..analysis.registry import check_seed, method_parameters
from ..analysis.threads import in_parallel
from ..domain.errors import FlockmapError, InputError
from .analysing import labels_in
from .discussion import Discussion
from .plans import COMPARED_METHODS
from .requests import Request, make_request
from .results import run_request

log = logging.getLogger(__name__)


def comparison_requests(
    methods: Sequence[str] | None = None, parameters: Mapping[str, Any] | None = None, **options: Any
) -> list[Request]:
    """Return a request for each method, quickest first.

    A parameter named ``method.name`` is for that method, and a plain name for every method that takes it.
    Beside a modularity method, a plain `resolution` passes over ``leiden-cpm``, where it is a density.
    """
    check_seed(options.get("seed", 0))
    defaults = {method: method_parameters(method, {}) for method in methods or COMPARED_METHODS}
    given: dict[str, dict[str, Any]] = {method: {} for method in METHODS if method in defaults}
    for key, value in sorted((parameters or {}).items(), key=lambda item: "." in item[0]):
        only, _, name = key.rpartition(".")
        takers = [method for method in given if name in defaults[method] and only in ("", method)]
        if not takers:
            known = "; ".join(f"{method}: {', '.join(names)}" for method, names in defaults.items() if names)
            raise InputError(
                f"None of the compared methods has the parameter {key!r}. They take {known or 'none'}."
            )
        if name == "resolution" and len(takers) > 1:
            takers = [method for method in takers if method != "leiden-cpm"]
        for method in takers:
            given[method][name] = value
    return [make_request(method, parameters=own, **options) for method, own in given.items()]


def compare_here(
    discussion: Discussion,
    requests: Sequence[Request],
    labels: Mapping[str, str] | None = None,
    on_progress: Callable[[list[str]], None] = lambda _: None,
) -> dict[str, Any]:
    """Run the requests one after another in this process. A method that fails loses only its own row."""
    on = discussion.graph(requests[0].graph)
    by_id = labels_in(discussion, on, labels)
    runs, found, failed = [], [], []
    for position, request in enumerate(requests):
        on_progress([each.method for each in requests[position:]])
        try:
            result = run_request(discussion, on, request, by_id)
        except Exception as error:
            log.debug("%s failed", request.method, exc_info=True)
            failed.append({"method": request.method, "error": failure_text(error)})
        else:
            runs.append(result.summary | {"seconds": result.seconds})
            found.append(result.found)
    return comparison(runs, found, failed)


def comparison(
    runs: list[dict[str, Any]], found: Sequence[Detection], failed: list[dict[str, Any]]
) -> dict[str, Any]:
    """Return the object that ``compare --json`` prints."""
    from ..analysis.agreement import agreement  # on use, since it loads Numba

    pairs = list(combinations(found, 2))
    scores = in_parallel(lambda pair: agreement(*pair), pairs)
    agreements = [
        {"methods": [a.method, b.method], **each} for (a, b), each in zip(pairs, scores, strict=True)
    ]
    return {"runs": runs, "agreement": agreements, "failed": failed}


def failure_text(error: Exception) -> str:
    return (str(error) if isinstance(error, FlockmapError) else repr(error))[:1000]
