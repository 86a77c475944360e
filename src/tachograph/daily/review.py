"""Finds the sessions behind a branch, and what they come to."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from tachograph.analysis.index.billing import Billed
from tachograph.analysis.index.summaries import Summary
from tachograph.analysis.logbook.rows import Logbook
from tachograph.daily.blame import Authors, Writing, attribute
from tachograph.daily.damage import altered
from tachograph.daily.kept import Kept, load_with_kept
from tachograph.daily.repository import Repository
from tachograph.effects.paths import is_prose
from tachograph.evidence.verify import Verification
from tachograph.model.diagnosis import Diagnosis, Severity
from tachograph.model.errors import TachographError
from tachograph.model.session import Session
from tachograph.store import reading
from tachograph.store.index import SHORT_HASH
from tachograph.store.protocol import Damaged, Store

_CLOCK_SLACK = 3600


@dataclass(frozen=True)
class Contribution:
    diagnosis: Diagnosis
    bill: list[Billed]
    logbook: Logbook
    steps: dict[str, int]
    """Of the events at which its findings are."""
    times: dict[str, float]
    """Of those that began its checks."""
    seal: Verification
    requests: list[str]
    """Those that led to lines of the branch."""


@dataclass(frozen=True)
class FileDiff:
    path: str
    added: int
    removed: int
    writings: Counter[Writing]
    """How many of the added and removed lines each accounts for."""
    unexplained: int
    """Added lines, other than blank ones, that no recorded session is known to have written."""


@dataclass(frozen=True)
class Review:
    range: str
    commits: int
    files: list[FileDiff]
    sessions: list[Contribution]
    """The earliest first."""
    unsound: list[str]
    """Sessions that are damaged or altered, so that nobody can tell whether they are behind it."""
    unrecorded: list[str]
    """Where no session is behind it, the commits that credit an agent all the same."""
    is_recorded_here: bool
    """The store holds some session of this project, so that finding none behind the branch means something."""

    @property
    def last_edit(self) -> tuple[float, int]:
        """The time and step of the latest change to the branch's code."""
        code = (one for file in self.files if not is_prose(file.path) for one in file.writings)
        return max(((one.time, one.step) for one in code), default=(0, 0))

    def fails(self, threshold: Severity) -> bool:
        findings = (finding for one in self.sessions for finding in one.diagnosis.findings)
        is_broken = any(not one.seal.intact for one in self.sessions)
        is_grave = any(finding.severity.rank >= threshold.rank for finding in findings)
        return is_grave or is_broken or bool(self.unsound or self.unrecorded)


def review(store: Store, repository: Repository, span: str | None) -> Review:
    if not repository.is_git:
        raise TachographError(f"{repository.top} is not in a git repository")
    base_name, _, head_name = (span or "").replace("...", "..").partition("..")
    base_name, head_name = base_name or repository.usual_base(), head_name or "HEAD"
    base, head = (_commit(repository, name) for name in (base_name, head_name))
    base, branch = repository.fork_point(base, head), repository.branch(head_name)
    authors, commits = Authors(store, repository), repository.commits(base, head)
    since, until = map(repository.time_of, (base, head))
    changed = repository.changed(base, head)
    names = [list(dict.fromkeys([old, *repository.names(new, f"{base}..{head}")])) for old, new in changed]
    files = [
        _explained(repository, base, head, old, new, _made_by(until, made))
        for (old, new), made in zip(changed, authors.writings(names), strict=True)
    ]
    writings = sorted((one for file in files for one in file.writings), key=lambda one: (one.time, one.step))
    sessions = {one.session for one in writings}
    sessions |= {listing.session for hash in commits for listing in authors.listed(commit=hash[:SHORT_HASH])}
    if branch and commits:
        sessions |= _checkers(authors, branch, since)
    found = list(_contributions(authors, sessions, writings))
    found.sort(key=lambda one: (one.diagnosis.started or 0, one.diagnosis.session))
    return Review(
        range=f"{base_name}..{branch or head_name}",
        commits=len(commits),
        files=files,
        sessions=found,
        unsound=sorted(authors.damaged | _altered(authors, since, sessions)),
        unrecorded=[] if found else repository.signed_by_agents(base, head),
        is_recorded_here=bool(found) or any(authors.listed(project=name) for name in _names(repository)),
    )


def _names(repository: Repository) -> set[str]:
    return {repository.checkout.repository, repository.checkout.name}


def _altered(authors: Authors, since: float, known: set[str]) -> set[str]:
    """An alteration may have taken out the very edit, or the folder, by which a session would have been found."""
    ours = _names(authors.repository)
    listed = [one for one in altered(authors.store.index) if ours.intersection(one.labels["project"] or ours)]
    read = {id for id, one in authors.consulted.items() if (one.ended or since) >= since}
    found = {id for id in read - known if reading.verify(authors.store, id).state == "altered"}
    return found | ({one.session for one in listed if (one.ended or since) >= since} - known)


def _commit(repository: Repository, name: str) -> str:
    if commit := repository.commit(name):
        return commit
    raise TachographError(f"git knows no commit or branch {name!r}")


def _made_by(until: float, writings: list[Writing]) -> list[Writing]:
    """What was written after the last commit cannot be in it, though it may repeat its lines. But clocks can be off."""
    return [one for one in writings if one.time <= until + _CLOCK_SLACK] or writings


def _explained(repository: Repository, base: str, head: str, old: str, new: str, writings: list[Writing]) -> FileDiff:
    removed, added = repository.changed_lines(base, head, old, new)
    before, after = repository.lines(base, old), repository.lines(head, new)
    # An edit that the base already holds is earlier work, though the branch may move its lines or take them out.
    earlier = set(attribute(before, writings).values())
    fresh = [one for one in writings if one not in earlier]
    adders, removers = attribute(after, writings), attribute(before, fresh, removed=True)
    counts = Counter(adders[index] for index in added if index in adders and adders[index] not in earlier)
    counts.update(removers[index] for index in removed if index in removers)
    unexplained = sum(index not in adders and bool("".join(after[index : index + 1]).strip()) for index in added)
    return FileDiff(new, len(added), len(removed), counts, unexplained)


def _checkers(authors: Authors, branch: str, since: float) -> set[str]:
    """Sessions on the branch that only ran its checks, and so left no line in it."""
    listed = authors.listed(branch=branch, project=authors.repository.checkout.repository)
    idle = (one for one in listed if not one.labels["file"] and (one.ended or 0) >= since)
    return {session for session, logbook in authors.logbooks(idle) if logbook.checks}


def _contributions(authors: Authors, sessions: set[str], writings: list[Writing]) -> Iterator[Contribution]:
    for id in sessions:
        try:
            session, seal, kept = load_with_kept(authors.store, id)
        except Damaged:
            authors.damaged.add(id)
            continue
        kept = kept or _worked_out(session)
        findings = (*kept.diagnosis.findings, *kept.diagnosis.dismissed)
        checks = (session.event(check.event) for check in kept.logbook.checks)
        yield Contribution(
            diagnosis=kept.diagnosis,
            bill=kept.bill,
            logbook=kept.logbook,
            steps={finding.anchor: session.step(finding.anchor) for finding in findings},
            times={event.id: event.time or event.recorded for event in checks},
            seal=seal,
            requests=list(dict.fromkeys(one.request for one in writings if one.session == id and one.request)),
        )


def _worked_out(session: Session) -> Kept:
    from tachograph.analysis.case import Case  # These load every rule, which a stored diagnosis goes without.
    from tachograph.analysis.logbook.writing import logbook_of

    summary = Summary.of(case := Case(session))
    return Kept(summary.diagnosis, summary.bill, logbook_of(case))
