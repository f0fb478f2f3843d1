"""Choosing among the rollouts that are good enough, so that no room and no size of room dominates."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from rootstill.core.config import FilterConfig
from rootstill.core.records import Rollout


def capped(passed: Sequence[tuple[Rollout, float]], sizes: Mapping[str, int], config: FilterConfig) -> dict[str, str]:
    """From rollouts with their scores, the reason for each that is dropped. `sizes` has every sampled room."""
    rooms: dict[str, list[tuple[Rollout, float]]] = defaultdict(list)
    for pair in sorted(passed, key=lambda pair: (-pair[1], -pair[0].coverage, pair[0].index)):
        rooms[pair[0].room].append(pair)
    reasons: dict[str, str] = {}
    kept: dict[str, list[Rollout]] = {}
    for room, ranked in rooms.items():
        floor = ranked[math.floor(round((1 - config.quantile) * (len(ranked) - 1), 9))][1]
        reasons |= {each.id: "below_quantile" for each, score in ranked if score < floor}
        best = [each for each, score in ranked if score >= floor]
        reasons |= {each.id: "not_in_top_k" for each in best[config.top_k or len(best) :]}
        first = sorted(best[: config.top_k], key=lambda each: each.index)
        reasons |= {each.id: "over_room_cap" for each in first[config.max_per_room or len(first) :]}
        kept[room] = [each for each in best if each.id not in reasons]
    return reasons | dict.fromkeys(_over_their_band(kept, sizes, config), "size_band_full")


def bands(sizes: Mapping[str, int], count: int) -> list[list[str]]:
    """Rooms from the smallest to the largest, in groups of nearly equal number."""
    rooms, count = sorted(sizes, key=lambda room: (sizes[room], room)), min(count, len(sizes))
    return [rooms[band * len(rooms) // count : (band + 1) * len(rooms) // count] for band in range(count)]


def _over_their_band(
    kept: Mapping[str, list[Rollout]], sizes: Mapping[str, int], config: FilterConfig
) -> Iterator[str]:
    """A band keeps each room's best before any room's second."""
    queues = [
        sorted((rank, -sizes[room], each.id) for room in band for rank, each in enumerate(kept.get(room, ())))
        for band in bands(sizes, config.size_bands)
    ]
    most = math.floor(config.band_ratio * min(filter(None, map(len, queues)), default=0))
    return (name for queue in queues for *_, name in queue[most:])
