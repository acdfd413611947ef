"""The map of a result: where each account stands, and the data for the browser."""

from typing import TYPE_CHECKING, cast
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ..analysis.layout import DEFAULT_PULL, checked_pull, lay_out
from ..analysis.sizes import least_large_size
from ..reports.map_data import pack_scene
from ..reports.palette import COLOURS, PALETTE, REMAINDER
from ..reports.scene import Group, Scene
from .anonymity import shareable_profiles
from .profiles import Profile, community_profiles
from .results import Result

if TYPE_CHECKING:
    from .stored.discussion import StoredDiscussion

ALWAYS_NOTABLE = 20  # accounts; a smaller community must also be large for its graph to get a colour
LEAST_TINTED = 0.005  # of the accounts

Places = NDArray[np.float32]

_laid_out: WeakKeyDictionary[Result, dict[float, Places]] = WeakKeyDictionary()


def positions(result: Result, pull: float = DEFAULT_PULL) -> Places:
    """Return each account's (x, y), aligned with ``result.on.graph.ids``, within about 1.2 of the origin.

    They are computed on first use, from the run's seed. A stored run keeps them.
    """
    known, pull = _laid_out.setdefault(result, {}), checked_pull(pull)
    if pull not in known:
        known[pull] = (
            _stored_positions(result, pull) if "run_id" in result.summary else _lay_out(result, pull)
        )
    return known[pull].copy()


def _lay_out(result: Result, pull: float) -> Places:
    return lay_out(result.on.graph, result.found.labels, pull=pull, seed=result.found.seed)


def _stored_positions(result: Result, pull: float) -> Places:
    # Imported here, so that mapping a file never loads the database's libraries.
    from ..storage.access import if_writable
    from ..storage.packed import read_packed, write_packed

    discussion = cast("StoredDiscussion", result.discussion)
    name = f"positions:{result.summary['run_id']}:{pull!r}"
    if packed := read_packed(discussion.db, name):
        return np.frombuffer(packed["xy"], "<f4").reshape(-1, 2)
    places = _lay_out(result, pull)
    with if_writable():
        write_packed(discussion.db, name, discussion.name, {"xy": places.astype("<f4").tobytes()})
    return places


def map_data(result: Result, *, identify: bool = False, pull: float = DEFAULT_PULL) -> bytes:
    """Return what reports/static/map.js draws. With `identify`, it holds every account's id and handle."""
    profiles = profiles_to_show(result, identify)
    return pack_scene(scene_of(result, profiles, pull), all_handles(result) if identify else None)


def map_without_profiles(result: Result, pull: float) -> bytes:
    """Return identified `map_data` with the names that there are so far, and so without reading any post."""
    named = result.names_and_colours().head(len(COLOURS)).to_dicts()
    return pack_scene(scene_of(result, named, pull), all_handles(result))


def profiles_to_show(result: Result, identify: bool) -> list[Profile]:
    profiles = community_profiles(result)
    return profiles if identify else shareable_profiles(result, profiles)


def scene_of(result: Result, profiles: list[Profile], pull: float) -> Scene:
    """Only the `profiles` give names, since only theirs are known to be fit to show."""
    graph, found = result.on.graph, result.found
    names = {each["index"]: each["name"] for each in profiles}
    least = min(least_large_size(found.sizes, graph.n_nodes), ALWAYS_NOTABLE) if profiles else 0
    least_tinted = max(least, LEAST_TINTED * graph.n_nodes)
    largest = result.names_and_colours().head(len(COLOURS)).select("index", "colour", "size")
    groups = [
        Group(index, names.get(index, f"Community {index}"), colour, size)
        for index, colour, size in largest.iter_rows()
        if colour != REMAINDER and size >= (least if index < len(PALETTE) else least_tinted)
    ]
    return Scene(graph, found, positions(result, pull), groups, pull)


def all_handles(result: Result) -> dict[str, str]:
    return result.discussion.handles_of(result.on.graph.ids.tolist())
