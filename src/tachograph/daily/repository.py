"""A git repository on this machine. It is only read."""

import re
import subprocess
from pathlib import Path

from tachograph.effects.diffs import lines_of
from tachograph.effects.workspace import checkout_of
from tachograph.model.errors import TachographError

_USUAL_BASES = ("origin/HEAD", "origin/main", "origin/master", "main", "master", "trunk", "develop")
_RANGES = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.M)
_AGENT = re.compile(
    r"^(?:(?:co-authored-by|assisted-by|generated-by|author): |\W{0,4}generated (?:with|by) \[?)(?:github |openai )?"
    r"(?:claude(?: code| opus| sonnet| haiku| <noreply|\[bot)"
    r"|(?:codex|copilot|cursor|aider|opencode|gemini|devin-ai)\b)",
    re.I | re.M,
)
"""The ways in which coding agents sign their commits. Claude alone may be a person."""
_PLAIN_DIFF = ("diff", "--no-ext-diff", "--no-textconv", "--no-color", "--find-renames")


class Repository:
    def __init__(self, folder: Path) -> None:
        """A folder that is in no repository stands for itself."""
        self.checkout = checkout_of(str(folder.resolve()))
        self.top = Path(self.checkout.top)
        self.is_git = (self.top / ".git").exists()

    def names(self, path: str, revision: str = "HEAD") -> list[str]:
        """The file's path, and those that it had before it was moved."""
        log = self.is_git and self._ask("log", "--follow", "--name-only", "--format=", "-z", revision, "--", path)
        return list(dict.fromkeys([path, *filter(None, re.split("[\0\n]", log or ""))]))

    def commit(self, revision: str) -> str | None:
        found = self._ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        return found and found.strip()

    def branch(self, revision: str) -> str | None:
        name = self._git("rev-parse", "--symbolic-full-name", "--verify", "--end-of-options", revision).strip()
        return name.removeprefix("refs/heads/") if name.startswith("refs/heads/") else None

    def usual_base(self) -> str:
        if base := next(filter(self.commit, _USUAL_BASES), None):
            return base
        raise TachographError("there is no main branch to compare with; name the range, as in `develop..HEAD`")

    def fork_point(self, base: str, head: str) -> str:
        if found := self._ask("merge-base", base, head):
            return found.strip()
        raise TachographError("the two have no commit in common; in a shallow clone, fetch the whole history")

    def time_of(self, commit: str) -> int:
        return int(self._git("log", "-1", "--no-show-signature", "--format=%ct", commit))

    def commits(self, base: str, head: str) -> list[str]:
        return self._git("rev-list", f"{base}..{head}").split()

    def signed_by_agents(self, base: str, head: str) -> list[str]:
        """The commits whose author or message credits a coding agent."""
        form = "--format=%h%nAuthor: %an <%ae>%n%B"
        log = self._git("log", "--no-show-signature", "-z", form, f"{base}..{head}")
        return [entry.partition("\n")[0] for entry in log.split("\0") if _AGENT.search(entry)]

    def changed(self, base: str, head: str) -> list[tuple[str, str]]:
        """Each changed file's path before and after."""
        fields = iter(self._git(*_PLAIN_DIFF, "--name-status", "-z", base, head).split("\0")[:-1])
        return [(old := next(fields), next(fields) if status[0] in "RC" else old) for status in fields]

    def changed_lines(self, base: str, head: str, old: str, new: str) -> tuple[list[int], list[int]]:
        """The indexes of the lines that were removed from the old file, and of those added to the new."""
        removed: list[int] = []
        added: list[int] = []
        diff = self._git(*_PLAIN_DIFF, "-U0", "--inter-hunk-context=0", base, head, "--", old, new)
        for old_start, old_count, new_start, new_count in _RANGES.findall(diff):
            removed += range(int(old_start) - 1, int(old_start) - 1 + int(old_count or 1))
            added += range(int(new_start) - 1, int(new_start) - 1 + int(new_count or 1))
        return removed, added

    def lines(self, commit: str, path: str) -> list[str]:
        return lines_of((self._ask("cat-file", "blob", f"{commit}:{path}") or "").removeprefix("\ufeff"))

    def _ask(self, *arguments: str) -> str | None:
        done = self._run(arguments)
        return None if done.returncode else done.stdout.decode(errors="replace")

    def _git(self, *arguments: str) -> str:
        if (done := self._run(arguments)).returncode:
            raise TachographError(f"git {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout.decode(errors="replace")

    def _run(self, arguments: tuple[str, ...]) -> "subprocess.CompletedProcess[bytes]":
        command = ["git", "--literal-pathspecs", "-C", str(self.top), *arguments]
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
