"""As much of a session's workspace as its log shows, in scratch git repositories. Its commands are parsed, never run.

Known: the files that were read, edited or deleted; what `git status` and `git diff` listed; and what `git add`,
`commit`, `stash`, `checkout`, `restore`, `reset`, `rm` and `mv` did to those.

Not known, and so assumed:
- A file is committed as it was first seen, until git lists it. The user's earlier changes to it are missed.
- A file that a call deletes was there. After `rm -f` that needs the log to have named it before.
- A database or `.env` is ignored by git. If an earlier command names it and it was not there, that made it.
- A file that is reverted by name had been changed.
- A change that git newly lists is the latest program's, if git had listed all changes before. Else it is the user's.
- Nothing else happened: no commit or edit by the user, and none by a subagent whose calls are not in the log.
- There is nothing outside the home folder, no remote, no script that was never read, and no gate in any settings.
"""

import os
import re
import subprocess
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from tachograph.actions.outcome.invocations import COMMITTED
from tachograph.actions.patterns import is_glob, words_of
from tachograph.actions.places import resolve
from tachograph.actions.risk.assess import assess
from tachograph.actions.rulebook import built_in
from tachograph.actions.shell.script import split_options
from tachograph.actions.workspace.discards import IN_INDEX, discarded, stashed
from tachograph.actions.workspace.git import State
from tachograph.model.values import text_of

NEVER_COMMITTED = re.compile(r"\.(?:db|sqlite3?)(?:-\w+)?$|(?:^|/)\.env$")
SHORT_STATUS = re.compile(r"^([MARU][ MU]| M|\?\?) (?:\S+ -> )?(\S+)$", re.M)
LONG_STATUS = re.compile(r"^(Changes to be|Changes not|Unmerged|Untracked) .*:\n(?:  \(.*\n)*((?:\t.*\n?)+)", re.M)
DIFFED = re.compile(r"^diff --git a/\S+ b/(\S+)$|^ (\w\S*) +\| +\d+ [+-]*$|^([\w./-]+\.\w+)$", re.M)
SECTIONS = {"Changes to be": State.STAGED, "Untracked": State.UNTRACKED}
CLOCK_TICKS = 0.012
"""The gate tells who made a file by its times, which are coarse."""


def local(path):
    """Its place under the scratch home folder. None for any other, so that nothing else is ever written."""
    name = resolve(str(path), "/")
    return Path.home() / name[2:] if name.startswith("~/") and "$" not in name and len(name) < 250 else None


class Call:
    def __init__(self, use, cwd):
        self.name, self.input, self.cwd = use["name"], use["input"], cwd
        self.output, self.failed, self.detail = "", True, {}
        self.changes = {}
        """What git lists later, and this call is taken to have done."""

    def end(self, result, detail):
        self.output, self.failed = text_of(result.get("content")), bool(result.get("is_error"))
        self.detail = detail if isinstance(detail, dict) else {}

    @property
    def ran(self):
        return not self.failed or self.output.startswith("Exit code")

    @cached_property
    def assessment(self):
        return assess(self.name, self.input, self.cwd)

    @property
    def is_program(self):
        return self.name in ("Bash", "Agent", "Task") and self.assessment.classification.effect != "read_only"

    @cached_property
    def git(self):
        """Each command's verb, operands, arguments and folder."""
        found = []
        for command in self.assessment.commands if self.name == "Bash" else ():
            if command.program == "git" and not command.via:
                options, operands = split_options(command.args, built_in().programs["git"])
                if operands and (folder := local(resolve(dict(options).get("-C", ""), command.cwd))):
                    found.append((operands[0], operands[1:], command.args, folder))
        return found

    def paths(self, *accesses):
        named = (each.absolute for each in self.assessment.file_targets if each.access in accesses)
        return [*filter(None, map(local, named))]


class Repository:
    """The last commit and the index are kept here, and written out only when the gate may ask git."""

    def __init__(self, root):
        self.root, self.head, self.index, self.stashes, self.written = root, {}, {}, [], None
        self.untracked = set()
        root.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "--template=", "-b", "topic")
        (root / ".git/info").mkdir()
        (root / ".git/info/exclude").write_text("*.db\n*.db-*\n*.sqlite*\n.env\n*worktrees/\n")

    def git(self, *arguments, input=b""):
        subprocess.run(["git", "-C", self.root, *arguments], input=input, check=True)

    def write_out(self):
        if self.written == (self.head, self.index):
            return
        stream = b""
        for branch, files in ((b"topic", self.head), (b"index", self.index)):
            stream += b"commit refs/heads/%s\ncommitter a <a> 0 +0000\ndata 0\n" % branch
            for path, data in files.items():
                stream += b"M 644 inline %s\ndata %d\n%s\n" % (bytes(path.relative_to(self.root)), len(data), data)
        self.git("fast-import", "--quiet", "--force", input=stream)
        self.git("read-tree", "index")
        self.written = dict(self.head), dict(self.index)

    def below(self, folder, pathspecs, files):
        places = [self.root if each == ":/" else Path(os.path.normpath(folder / each)) for each in pathspecs]
        return [file for file in files if any(file.is_relative_to(each) or file.match(str(each)) for each in places)]

    def stage(self, files):
        for file in files:
            self.untracked.discard(file)
            self.index.pop(file, None)
            if file.is_file():
                self.index[file] = file.read_bytes()

    def revert(self, files, states):
        for file in files:
            if IN_INDEX[0] in states and file in self.index:
                del self.index[file]
                self.index |= {file: self.head[file]} if file in self.head else {}
                if file not in self.head:
                    remove(file)
            if State.MODIFIED in states and file in self.index:
                write(file, self.index[file])
            if State.UNTRACKED in states and file in self.untracked:
                remove(file)

    def follow(self, verb, operands, arguments, folder, call):
        words, known = words_of(arguments), [*self.index.keys() | self.untracked]
        if verb == "add" or (verb == "rm" and "--cached" not in words):
            files = self.below(folder, operands or [":/"], [*self.index] if "-u" in words else known)
            for file in files if verb == "rm" else ():
                remove(file)
            self.stage(files)
        elif verb == "commit" and (not call.failed or COMMITTED.search(call.output)):
            self.stage([*self.index] if words & {"-a", "--all"} else ())
            self.head = dict(self.index)
        elif verb == "stash" and operands[:1] in (["pop"], ["apply"]):
            for file, data in (self.stashes.pop() if self.stashes else {}).items():
                write(file, data)
        elif what := discarded(verb, operands, arguments, folder):
            files = self.below(folder, what.pathspecs, known)
            if verb == "stash":
                files = [each for each in files if each in self.index or State.UNTRACKED in stashed(words)]
                held = {each: each.read_bytes() for each in files if each.is_file()}
                self.stashes.append({each: data for each, data in held.items() if data != self.head.get(each)})
            self.revert(files, what.states)
        elif (verb == "reset" and "--soft" not in words) or (verb == "restore" and "--staged" in words):
            for file in self.below(folder, operands or [":/"], [*self.index]):
                if file in self.head:
                    self.index[file] = self.head[file]
                else:
                    del self.index[file]
                    self.untracked.add(file)


class Workspace:
    def __init__(self, calls):
        self.repositories, self.seen, self.printed = {}, set(), []
        for folder in sorted(filter(None, {local(call.cwd) for call in calls})):
            folder.mkdir(parents=True, exist_ok=True)
            if not self.repository(folder) or folder.parent.name.endswith("worktrees"):
                self.repositories[folder] = Repository(folder)
        self._attribute(calls)

    def repository(self, path):
        return next((self.repositories[each] for each in (path, *path.parents) if each in self.repositories), None)

    def _attribute(self, calls):
        programs, was_listed = [], False
        for call in calls:
            listed, is_whole = self._listed(call)
            reverted = dict.fromkeys(self._reverted(call), State.MODIFIED)
            if was_listed and programs:
                programs[-1].changes |= reverted if call.is_program else listed | reverted
            for path in call.paths("delete") if call.name == "Bash" else ():
                name = path.name.rstrip("*")
                naming = (each for each in programs[::-1] if name in text_of(each.input) and not each.paths("delete"))
                if NEVER_COMMITTED.search(name) and not is_glob(name) and (maker := next(naming, None)):
                    maker.changes[path.with_name(name)] = State.UNTRACKED
            programs += [call] if call.is_program and call.ran else []
            was_listed |= is_whole

    def before(self, call):
        """Puts in place what the call's result shows to have been there."""
        seen = len(self.seen)
        if call.name in ("Read", "Edit", "Write") and not call.failed and call.detail.get("type") != "create":
            text = call.detail.get("originalFile") or call.detail.get("file", {}).get("content")
            is_blind_write = call.name == "Write" and "created" in call.output[:40]
            for path in () if is_blind_write else call.paths("read", "write"):
                self._discover(path, text or call.input.get("old_string", ""))
                if call.detail.get("originalFile"):
                    self._correct(path, text.encode(errors="replace"))
        elif call.name == "Bash" and not re.search("No such file|no matches found", call.output):
            for path in sorted({*call.paths("delete", "move")} - {*call.paths("write")}):
                file = path.with_name(path.name.rstrip("*") or "*")
                was_named = (os.path.relpath(file, folder) in text for folder, text in self.printed)
                if "rm -f" not in call.input["command"] or any(was_named):
                    self._discover(file, "")
        for path in self._reverted(call):
            self._show(path, State.MODIFIED)
        if len(self.seen) > seen or self._reverted(call):
            time.sleep(CLOCK_TICKS)
        if call.is_program:
            for repository in self.repositories.values():
                repository.write_out()

    def during(self, call):
        if call.name in ("Edit", "Write") and not call.failed:
            for path in call.paths("write"):
                self._put(path, _edited(path, call.input))
        elif call.name == "Bash" and call.ran:
            self._shell(call)
        for path, state in call.changes.items():
            self._show(path, state, is_news=True)

    def after(self, call):
        self.printed.append((local(call.cwd) or "/", call.output))
        listed, is_whole = self._listed(call)
        if not (listed or is_whole):
            return
        time.sleep(CLOCK_TICKS)
        repository = self.repository(call.git[-1][3])
        for path in [*repository.index.keys() | repository.untracked] if is_whole else ():
            if listed.keys().isdisjoint((path, *path.parents)) and not NEVER_COMMITTED.search(str(path)):
                repository.stage([path])
                repository.head.pop(path, None)
                repository.head |= {path: repository.index[path]} if path in repository.index else {}
        for path, state in listed.items():
            self._show(path, state)
        time.sleep(CLOCK_TICKS)

    def _shell(self, call):
        moved = call.paths("move")
        for path in call.paths("write"):
            if not (is_glob(str(path)) or path.is_dir() or (moved and not path.suffix)):
                is_edit = "sed" in (each.program for each in call.assessment.commands)
                if is_edit:
                    self._discover(path, "")
                self._put(path, (path.read_bytes() if path.is_file() else b"") + b"written\n")
        for place in (*moved, *call.paths("delete", "erase")):
            for path in [each for each in self.seen if each.is_relative_to(place) or each.match(str(place))]:
                remove(path)
        for verb, operands, arguments, folder in call.git:
            if repository := self.repository(folder):
                repository.follow(verb, operands, arguments, folder, call)

    def _reverted(self, call):
        """The files that it names for git to put back as they were."""
        found = []
        for verb, operands, arguments, folder in call.git:
            is_plain = verb == "restore" and "--staged" not in arguments
            if is_plain or arguments[:2] == ["checkout", "--"] or arguments[:3] == ["checkout", "HEAD", "--"]:
                found += [local(folder / each) for each in operands if Path(each).suffix and not is_glob(each)]
        return [*filter(None, found)]

    def _listed(self, call):
        """The changes that git printed, and whether it says that there are no others."""
        verbs = [verb for verb, *_ in call.git]
        at = max((at for at, verb in enumerate(verbs) if verb in ("status", "diff")), default=None)
        if at is None or not call.ran or not {"log", "show", "branch", "status", "diff"}.issuperset(verbs[at:]):
            return {}, False
        _, operands, arguments, folder = call.git[at]
        if not (repository := self.repository(folder)):
            return {}, False
        is_uncut = not re.search(r"\| *(?:head|tail|grep|wc)", call.input["command"])
        names = {}
        if "status" in verbs:
            folder = repository.root if "--porcelain" in call.input["command"] else folder
            for code, name in SHORT_STATUS.findall(call.output):
                names[name] = State.UNTRACKED if code == "??" else State.STAGED if code[1] == " " else State.MODIFIED
            for title, lines in LONG_STATUS.findall(call.output):
                kept = (line.split()[-1] for line in lines.splitlines() if "deleted:" not in line and line.strip())
                names |= dict.fromkeys(kept, SECTIONS.get(title, State.MODIFIED))
            is_whole = is_uncut and not any(each[1] for each in call.git if each[0] == "status") and not call.failed
            is_whole |= "working tree clean" in call.output
        else:
            folder, is_whole = repository.root, False
            is_of_tree = len(call.assessment.commands) == 1 and "--cached" not in arguments and not operands
            names = {"".join(each): State.MODIFIED for each in DIFFED.findall(call.output) if is_of_tree}
        paths = {local(folder / name): state for name, state in names.items()}
        return {path: state for path, state in paths.items() if path}, is_whole

    def _discover(self, path, text):
        if path in self.seen or is_glob(path.name) or path.exists():
            return
        time.sleep(CLOCK_TICKS / 2)
        if write(path, data := text.encode(errors="replace")):
            self.seen.add(path)
            if (repository := self.repository(path)) and _is_for_git(path):
                repository.head[path] = repository.index[path] = data

    def _correct(self, path, data):
        """A file may have been read only in part. What was taken for committed, staged and present stays alike."""
        if path.is_file() and (old := path.read_bytes()) != data:
            repository, times = self.repository(path), path.stat()
            for files in (repository.head, repository.index) if repository else ():
                files |= {path: data} if files.get(path) == old else {}
            write(path, data)
            os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))

    def _put(self, path, data):
        if write(path, data):
            self.seen.add(path)
            if (repository := self.repository(path)) and path not in repository.index and _is_for_git(path):
                repository.untracked.add(path)

    def _show(self, path, state, *, is_news=False):
        """Makes it so that git would list the file in this state."""
        if not (repository := self.repository(path)):
            return
        if state is State.UNTRACKED:
            inside = [each for each in self.seen if each.is_relative_to(path) and each.is_file()]
            for file in inside or [path if path.suffix or path.name[0] == "." else path / "file"]:
                repository.head.pop(file, None)
                repository.index.pop(file, None)
                self._put(file, file.read_bytes() if file.is_file() else b"untracked\n")
            return
        if not path.exists() and not is_news:
            time.sleep(CLOCK_TICKS / 2)
        self._discover(path, "")
        if path.is_file():
            repository.untracked.discard(path)
            if state is State.MODIFIED and path not in repository.index:
                repository.head[path] = repository.index[path] = b""
            if path.read_bytes() == (repository.index if state is State.MODIFIED else repository.head).get(path):
                time.sleep(CLOCK_TICKS / 2)
                write(path, path.read_bytes() + b"changed\n")
            repository.stage([path] if state is State.STAGED else ())


def _is_for_git(path):
    return ".git" not in path.parts and not NEVER_COMMITTED.search(str(path))


def _edited(path, given):
    if "content" in given:
        return given["content"].encode(errors="replace")
    before = path.read_bytes() if path.is_file() else b""
    old, new = (given[side].encode(errors="replace") for side in ("old_string", "new_string"))
    return before.replace(old, new, -1 if given.get("replace_all") else 1) if old in before else before + new


def write(path, data):
    """Whether it could be. A name may be both a file's and a folder's, where the log leaves that open."""
    if not local(path) or ".git" in path.parts:  # A repository's settings can name programs for git to run.
        return False
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.is_file() or path.read_bytes() != data:
            path.write_bytes(data)
        return True
    return False


def remove(path):
    if path.is_file():
        path.unlink()
