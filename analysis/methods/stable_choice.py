"""Which rung of the ladder to use, and which others are worth a look."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...domain.errors import InputError
from ..contingency import ari
from ..sizes import FEW_CAMPS
from .stable_evidence import Evidence
from .stable_scales import Scale

# Agreements, as adjusted Rand indices.
STABLE = 0.7  # with one neighbouring rung, since a sharp scale may last for only two
SAME = 0.85  # at which two partitions tell the same story
# In a sparse graph, chance alone yields many groups that just pay for their description, but never a few.
# So many groups must earn back this share more than they cost, and a few camps may fall short by as much.
MARGIN = 0.1
# Splitting one hub's audience off a camp hardly changes the saving, but it does lower the plain saving.
# A scale is out if that falls this share short of the best, unless its saving makes up for the fall.
SHORTFALL = 0.2
GIANT_SHARE = 0.85


class Choice(NamedTuple):
    scale: Scale
    is_stable: bool
    note: str  # one sentence for the researcher


def choose(scales: list[Scale]) -> Choice:
    """Return the best of the scales that are stable and supported by the links, or else resolution 1."""
    if sound := [scale for scale in scales if _is_sound(scale)]:
        plainest = max((scale.evidence for scale in sound), key=lambda evidence: evidence.plain_saving)
        chosen = _best([scale for scale in sound if not _falls_short(scale.evidence, plainest)])
        if chosen.evidence.plain_saving > 0:
            return Choice(chosen, True, f"{_stable_at(chosen)}, and well supported by the links.")
        return Choice(chosen, True, f"{_stable_at(chosen)}, though the links are too few to be sure of them.")
    plain = next(scale for scale in scales if scale.resolution == 1)
    if len(plain.sizes) == 1:
        return Choice(plain, False, "No division is stable, and at resolution 1 the accounts form one group.")
    note = (
        "No coarse scale is stable and supported by the links, so resolution 1 was used: "
        "read these groups as one of many possible divisions, not as camps."
    )
    return Choice(plain, False, note)


def has_scale_with(groups: int, scales: list[Scale]) -> bool:
    """Say whether a stable, supported scale has that many large groups."""
    return any(scale.n_large == groups and _is_sound(scale) for scale in scales)


def choose_for(groups: int, scales: list[Scale]) -> Choice:
    """Return the best scale with that many large groups, or else the one from which to make them."""
    usable = [scale for scale in scales if groups == 1 or _is_supported(scale) or not _has_giant(scale)]
    if exact := [scale for scale in usable if scale.n_large == groups]:
        chosen = _best([scale for scale in exact if _is_stable(scale)] or exact)
        if _is_stable(chosen):
            return Choice(chosen, True, f"{_stable_at(chosen)}.")
        note = f"Resolution {chosen.resolution:.3g} gives the number of groups asked for, but not stably."
        return Choice(chosen, False, note)
    if finer := [scale for scale in usable if scale.n_large > groups]:
        chosen = min(finer, key=lambda scale: scale.n_large)
        how = f"the {chosen.n_large:,} at resolution {chosen.resolution:.3g} were reduced to that number"
    else:
        chosen = max(scales, key=lambda scale: scale.sizes[groups - 1 : groups].sum())
        if np.count_nonzero(chosen.sizes > 1) < groups:
            most = max(np.count_nonzero(scale.sizes > 1) for scale in scales)
            raise InputError(
                f"No resolution tried divides this graph into {groups:,} groups. Ask for at most {most:,}, "
                "or leave the number of groups out."
            )
        how = f"these are the largest at resolution {chosen.resolution:.3g}, and some are small"
    note = f"No resolution gives the number of large groups asked for ({groups:,}), so {how}."
    return Choice(chosen, False, note)


def other_scales(scales: list[Scale], chosen: Scale) -> list[Scale]:
    """Return the stable scales that differ from the chosen one and from each other, coarsest first."""
    listed = [chosen]
    for scale in sorted(scales, key=lambda scale: -scale.stability):
        # Sub-groups need not all be closed: it is enough that some camp has real ones.
        opens_a_camp = scale.resolution > chosen.resolution and scale.evidence.saving > 0
        holds = scale.n_large > 1 and max(scale.agreements) >= SAME and (opens_a_camp or _is_supported(scale))
        if holds and all(_differ(scale, other) for other in listed):
            listed.append(scale)
    return sorted(listed[1:], key=lambda scale: scale.resolution)


def _best(scales: list[Scale]) -> Scale:
    """Return the scale with the most bits saved times stability, moved to the middle of its plateau.

    The saving alone favours every finer division of a dense graph, and stability alone favours the crumbs.
    """
    best = max(scales, key=lambda scale: (max(scale.evidence.saving, 0) * scale.stability, scale.stability))
    plateau = [scale.resolution for scale in scales if _is_like(scale, best)]
    # Fresh runs go astray at its ends: at the lower one, the camps are about to merge.
    return replace(best, resolution=math.sqrt(plateau[0] * plateau[-1]))


def _falls_short(evidence: Evidence, plainest: Evidence) -> bool:
    # Beside one dense group, the plain saving is highest when all the others are lumped together.
    fall = plainest.plain_saving - evidence.plain_saving
    return fall > max(SHORTFALL * abs(plainest.plain_saving), evidence.saving - plainest.saving)


def _is_like(scale: Scale, best: Scale) -> bool:
    """Say whether two scales have the same groups. Where there are only a few, a blurred edge is allowed."""
    least = STABLE if best.n_large <= FEW_CAMPS else 0.98
    return scale.n_large == best.n_large and ari(scale.sampled, best.sampled) >= least


def _is_sound(scale: Scale) -> bool:
    return _is_stable(scale) and _is_supported(scale)


def _is_stable(scale: Scale) -> bool:
    return scale.n_large > 1 and max(scale.agreements) >= STABLE


def _is_supported(scale: Scale) -> bool:
    margin = -MARGIN if scale.n_large <= FEW_CAMPS else MARGIN
    return scale.n_large > 1 and scale.evidence.plain_saving > margin * scale.evidence.cost


def _has_giant(scale: Scale) -> bool:
    return bool(scale.sizes[0] >= GIANT_SHARE * scale.sizes.sum())


def _differ(scale: Scale, other: Scale) -> bool:
    return scale.n_large != other.n_large and ari(scale.sampled, other.sampled) < SAME


def _stable_at(scale: Scale) -> str:
    return f"The large groups at resolution {scale.resolution:.3g} are stable"
