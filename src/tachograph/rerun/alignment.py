"""Which items of two sequences correspond, in about linear time.

Myers's algorithm finds the fewest edits, at a cost that grows with the square of their number. So it is given a bound.
Past that, the items that occur once on each side cut the job into pieces, and each piece is taken a stretch at a time.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Sequence

Matches = list[tuple[int, int]]
Point = tuple[int, int, int, "Point | None"]
"""A place in each sequence, the number of matches just before it, and the point that the way to it came from."""

_MOST_EDITS = 64


def common(left: Sequence[Hashable], right: Sequence[Hashable]) -> Matches:
    """The places of a common subsequence. With few edits, it is a longest one."""
    shared = set(left) & set(right)
    lefts, rights = ([place for place, item in enumerate(side) if item in shared] for side in (left, right))
    numbers = {item: number for number, item in enumerate(shared)}
    one, other = [numbers[left[place]] for place in lefts], [numbers[right[place]] for place in rights]
    matches, reached = _stretch(one, other, (0, 0), (len(one), len(other)))
    if reached != (len(one), len(other)):
        matches, reached = [], (0, 0)
        for stop in (*_anchors(one, other), (len(one), len(other))):
            while reached[0] < stop[0] and reached[1] < stop[1]:
                found, reached = _stretch(one, other, reached, stop)
                matches += found
            matches.append(stop)
            reached = (stop[0] + 1, stop[1] + 1)
        matches.pop()
    return [(lefts[x], rights[y]) for x, y in matches]


def _stretch(
    one: list[int], other: list[int], start: tuple[int, int], stop: tuple[int, int]
) -> tuple[Matches, tuple[int, int]]:
    """The matches on the way that gets furthest within the bound, and where it ends."""

    def slide(x: int, y: int, before: Point | None) -> Point:
        first = x
        while x < stop[0] and y < stop[1] and one[x] == other[y]:
            x, y = x + 1, y + 1
        return x, y, x - first, before

    best = slide(*start, None)
    front = [best]
    for _ in range(_MOST_EDITS):
        if best[:2] == stop:
            break
        moves: dict[int, tuple[int, int, Point]] = {}
        for point in front:
            for x, y in ((point[0] + 1, point[1]), (point[0], point[1] + 1)):
                if x <= stop[0] and y <= stop[1] and (x - y not in moves or x > moves[x - y][0]):
                    moves[x - y] = (x, y, point)
        front = [slide(*move) for move in moves.values()]
        best = max(front, key=lambda point: point[0] + point[1])
    matches: Matches = []
    way: Point | None = best
    while way:
        x, y, length, way = way
        matches += ((x - back, y - back) for back in range(1, length + 1))
    return matches[::-1], best[:2]


def _anchors(one: list[int], other: list[int]) -> Matches:
    """The most items that occur once on each side and in the same order."""
    counts, places = Counter(one) + Counter(other), {item: y for y, item in enumerate(other)}
    ends: Matches = []
    before: dict[tuple[int, int], tuple[int, int] | None] = {}
    for x, item in enumerate(one):
        if counts[item] == 2:
            match = (x, places[item])
            length = bisect_left(ends, match[1], key=lambda end: end[1])
            before[match] = ends[length - 1] if length else None
            ends[length : length + 1] = [match]
    anchors = ends[-1:]
    while anchors and (earlier := before[anchors[-1]]):
        anchors.append(earlier)
    return anchors[::-1]
