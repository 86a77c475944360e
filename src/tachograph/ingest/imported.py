"""What came of an import."""

from dataclasses import dataclass, field

_MOST_WARNINGS = 1000


@dataclass
class Imported:
    files: int = 0
    events: int = 0
    """Those that were not stored before."""
    sessions: dict[str, int] = field(default_factory=dict)
    """The ids in the order in which they came, each with its number of new events."""
    skipped_lines: int = 0
    unknown_records: int = 0
    known_records: int = 0
    """Passed over, as they were read before at another place."""
    left_out: int = 0
    """Events of erased sessions."""
    other_files: int = 0
    """Files in a folder that are no logs."""
    warnings: list[str] = field(default_factory=list)

    def add(self, other: "Imported") -> None:
        self.files += other.files
        self.events += other.events
        self.skipped_lines += other.skipped_lines
        self.unknown_records += other.unknown_records
        self.known_records += other.known_records
        self.left_out += other.left_out
        self.other_files += other.other_files
        self.warnings += other.warnings[: _MOST_WARNINGS - len(self.warnings)]
        for session, events in other.sessions.items():
            self.sessions[session] = self.sessions.get(session, 0) + events

    def warn(self, warning: str) -> None:
        if len(self.warnings) < _MOST_WARNINGS:
            self.warnings.append(warning)
