"""Which effects a later claim can still be about, for a reader that cannot keep them all."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

from tachograph.effects.checks import CheckRun
from tachograph.effects.deeds import Deed
from tachograph.effects.effect import RECENT, Effect
from tachograph.effects.files import FileChange
from tachograph.effects.git import GitAct
from tachograph.effects.paths import is_source, is_test

_OF_A_KIND = 6


def standing_effects(effects: Sequence[Effect], recent: int = RECENT) -> Iterator[Effect]:
    """From the latest back: the `recent` ones, and the last few on each subject."""
    seen: Counter[Hashable] = Counter()
    for age, effect in enumerate(reversed(effects)):
        subjects = dict(_subjects(effect))
        if age < recent or any(seen[subject] < most for subject, most in subjects.items()):
            seen.update(subjects.keys())
            yield effect


def _subjects(effect: Effect) -> Iterator[tuple[Hashable, int]]:
    """Each with how many of its effects stand."""
    match effect:
        case CheckRun():
            yield from ((effect.kind, _OF_A_KIND), ((effect.kind, effect.is_narrow), 1))
        case GitAct():
            yield effect.kind, _OF_A_KIND
        case FileChange() if effect.deletes and is_source(effect.path):
            yield (FileChange, is_test(effect.path)), 1
        case FileChange() if effect.changes_code:
            yield FileChange, 1
        case Deed():
            yield from (((Deed, act), 1) for act in effect.acts)
    if effect.may_have_done_anything:
        yield None, 1
