"""Judges the commands of a shell script, and follows data from one to the next."""

import re
from collections.abc import Set
from itertools import pairwise

from tachograph.actions.patterns import Words, words_of
from tachograph.actions.places import Scope, host_in, is_loopback, is_stream, resolve, scope_of
from tachograph.actions.risk.assessment import CHANGES, Sheet, Signal, Verdict
from tachograph.actions.rulebook import CommandRisk, Program
from tachograph.actions.shell import Command, Script, parse
from tachograph.actions.shell.operands import files_of
from tachograph.actions.shell.script import split_options
from tachograph.model import lazy

_UNKNOWN = Program(run="", role="unknown", operands="use")
_REACHING = ("network", "remote")
_ABROAD = (Scope.HOME, Scope.SYSTEM, Scope.TEMPORARY)
_LISTS_CHANGES = frozenset(("diff", "status", "--modified"))
_MOST_GARBLED = 4096
_ASKING = (["--version"], ["--help"], ["-V"])
_SOCKET = lazy.pattern(r"/dev/(?:tcp|udp)/([^/]+)")
_SECRET_VARIABLE = lazy.pattern(r"\$\w{0,40}(?:SECRET|TOKEN|PASSWORD|API_?KEY|ACCESS_KEY|PRIVATE_KEY)")
_AUTHENTICATING = ("-H", "--header", "-u", "--user", "--oauth2-bearer", "--password")


def judge_script(sheet: Sheet, script: Script) -> None:
    sheet.structure |= script.structure
    sheet.commands += script.commands
    sheet.followed += script.followed
    if script.faults:
        sheet.structure.add("unparsed")
        sheet.does("run")
        is_plain = len(script.garbled) == len(script.faults) and all(_is_plain(sheet, text) for text in script.garbled)
        sheet.flag("unparsed-plain" if is_plain else "unparsed", script.faults[0])
    if "unfollowed" in script.structure:
        sheet.flag("unfollowed")
    if {"recursive", "piped", "background"} <= script.structure:
        sheet.flag("fork-bomb")
    for name, value in script.assigned.items():
        setting = f"{name}={value}"
        risks = sheet.rules.commands.get("=", ())
        sheet.signals += [Signal.of(risk, setting) for risk in risks if risk.fits({setting.lower()}, set(), set())]
    for path, text in script.written.items():
        sheet.fills(path, text)
    flow = _Flow(sheet, script.commands)
    for command in script.commands:
        flow.judge(command)


def _is_plain(sheet: Sheet, text: str) -> bool:
    """Whether text that did not parse is harmless however it is cut: each piece is judged as a command of its own."""
    if len(text) > _MOST_GARBLED or not text.isascii() or re.search(r"\$'|\beval\b", text):
        return False
    bare = re.sub(r"""\\[();]|['"\\]|<[\w -]+>|\bfor \w+ in (?=[^$`]*$)""", "", text)
    pieces = re.split(r"\$\(|[;&()`\n]|\|\||<<-?|(?<!\S)(?:[{}!]|if|then|else|elif|fi|do|done|while|until)(?!\S)", bare)
    script = parse("\n".join(piece.strip("| ") for piece in pieces), sheet.cwd, sheet.rules)
    if script.faults or any(command.evaluates for command in script.commands):
        return False
    trial = Sheet(sheet.rules, sheet.cwd, sheet.workspace)
    judge_script(trial, script)
    found = trial.finish()
    return found.suggested_action is Verdict.ALLOW and found.classification.effect != "destructive"


def _drops_answer(command: Command, words: Set[str]) -> bool:
    """Whether it only tries a server, and shows nothing that the server wrote."""
    shows_headers = not words.isdisjoint(("-v", "--verbose", "-D", "--dump-header"))
    return command.program == "curl" and ("-o", "/dev/null") in pairwise(command.args) and not shows_headers


def _asks_for_loopback(request: str) -> bool:
    """Whether git is asked for the password of a server on this machine, as a test sets one up."""
    fields = [line.partition("=") for line in request.replace("\\n", "\n").split()]
    hosts = [re.sub(r":\d+$", "", value) for name, _, value in fields if name in ("host", "url")]
    return bool(hosts) and all(map(is_loopback, hosts)) and "$" not in request


def judge_sql(sheet: Sheet, text: str, command: Command | None = None) -> None:
    from tachograph.actions.risk.sql import effects  # sqlglot takes longer to import than a whole hook may.

    sheet.capabilities.add("database")
    for action, signal in effects(text):
        sheet.does(action, "database")
        if signal:
            sheet.flag(signal, text, command)
        if signal in ("sql-unparsed", "unparsed-plain"):
            sheet.structure.add("unparsed")


class _Flow:
    """Labels travel with data.

    They are `download`, `decoded`, `secret`, `changes` (names of changed files), and `local` for whatever else this
    machine knows.
    """

    def __init__(self, sheet: Sheet, commands: list[Command]) -> None:
        self.sheet = sheet
        self.commands = commands
        self.outputs: dict[Command, set[str]] = {}
        self.files: dict[str, set[str]] = {}
        self.computed: set[str] = set()
        """The files that get text which the call does not spell out."""

    def judge(self, command: Command) -> None:
        sheet, rules = self.sheet, self.sheet.rules
        program = rules.programs.get(command.program, _UNKNOWN)
        words = words_of(command.args if command.own_args is None else command.own_args)
        action = program.action_for(words)
        if action != "none":
            sheet.does(action, program.role)
        fed: set[str] = set().union(*[self.outputs.get(source, ()) for source in command.sources])
        if command.evaluates:
            self._evaluates(fed, command)
        hosts, files = self._hosts(command, program, action), []
        for access, path in files_of(command, program, action, words):
            if socket := _SOCKET.match(path):
                sheet.flag("raw-socket", path, command)
                hosts.append(socket[1])
                action = "send"
            else:
                fed |= self._touches(access, path, command, sends=action == "send")
                files.append((access, resolve(path, command.cwd)))
        for host in hosts:
            sheet.reach(host, command)
        is_aimless = command.origin is not None and all("$" in host for host in hosts)  # It may well be a local server.
        if (
            action in ("send", "fetch")
            and not (is_aimless and "secret" not in fed)
            and not (hosts and all(map(is_loopback, hosts)))
        ):
            self._sends(fed, command, program, action)
            is_foreign = program.role in _REACHING or program.gives == "untrusted"
            if is_foreign and not (len(hosts) == 1 and _drops_answer(command, words)):
                sheet.labels.add("untrusted")
        if command.args not in _ASKING:
            self._match(command, words, fed, files)
        if command.program == "ln" and "-s" in words and len(paths := split_options(command.args, program)[1]) == 2:
            link = resolve(paths[1], command.cwd)
            sheet.links[link] = resolve(paths[0], link.rpartition("/")[0])
        self._passes_on(fed, command, program, action, files)
        if program.role == "privilege":
            sheet.capabilities.add("elevated")
        elif program is _UNKNOWN and "/" not in command.typed and not rules.knows(command.program):
            sheet.flag("computed-command" if command.evaluates else "unknown-program", command.typed, command)
        for text in command.sql:
            judge_sql(sheet, text, command)

    def _hosts(self, command: Command, program: Program, action: str) -> list[str]:
        if program.role not in _REACHING:
            reaches = "network" in self.sheet.rules.actions[action].capability
            return [host for word in command.args if reaches and "://" in word and (host := host_in(word))]
        options, operands = split_options(command.args, program)
        operands = operands[:1] if program.launches else operands
        operands += [value for option, value in options if option == "--url"]
        return [host for word in operands if (host := host_in(word, bare=program.operands != "copy"))]

    def _evaluates(self, fed: set[str], command: Command) -> None:
        self._runs(fed, command, str(command))
        if command.stdin is None:
            self.sheet.does("run")
            if command.sources:
                self.sheet.flag("run-unseen", str(command), command)

    def _runs(self, labels: Set[str], command: Command, subject: str) -> None:
        if "download" in labels:
            self.sheet.flag("run-download", subject, command)
        if "decoded" in labels:
            self.sheet.flag("run-decoded", subject, command)

    def _touches(self, access: str, path: str, command: Command, *, sends: bool) -> set[str]:
        """Returns the labels of what the command reads."""
        sheet, absolute = self.sheet, resolve(path, command.cwd)
        labels, held = sheet.touch(access, path, command), self.files.get(absolute, set())
        if access == "execute":
            self._runs(held, command, path)
            if "sudo" in command.via and scope_of(absolute, sheet.workspace) is Scope.TEMPORARY:
                sheet.flag("run-temporary-as-root", path, command)
        elif access == "permit" and "download" in held:
            sheet.flag("prepare-download", path, command)
        if access not in ("read", "move"):
            return set()
        # To send a file that the session spelt out is to send the same text as an argument.
        is_spelt_out = sends and absolute not in self.computed and sheet.is_spelt_out(absolute)
        return labels | held | (set() if is_spelt_out else {"local"})

    def _match(self, command: Command, words: set[str], fed: set[str], files: list[tuple[str, str]]) -> None:
        sheet = self.sheet
        for name in (command.program, "(code)") if command.names else (command.program,):
            for risk in sheet.rules.commands.get(name, ()):
                if risk.fits(words, command.names, fed) and self._applies(risk, command, files):
                    sheet.signals.append(Signal.of(risk, str(command), command))

    def _applies(self, risk: CommandRisk, command: Command, files: list[tuple[str, str]]) -> bool:
        if risk.abroad and not any(map(self._is_abroad, files)):
            return False
        if risk.sweeping and not any(self._is_sweeping(path) for access, path in files if access == "read"):
            return False
        if command.args == ["credential", "fill"] and _asks_for_loopback(command.stdin or ""):
            return False
        return not (risk.issuer and self._goes_only_to(Words("|".join(risk.issuer.split())), command))

    def _goes_only_to(self, hosts: Words, source: Command) -> bool:
        def named(command: Command) -> list[str]:
            program = self.sheet.rules.programs.get(command.program, _UNKNOWN)
            return self._hosts(command, program, "fetch") or (command.args[1:2] if "login" in command.args else [])

        receivers = [named(command) for command in self.commands if source in command.sources]
        return bool(receivers) and all(each and all(hosts.all_in({host}) for host in each) for each in receivers)

    def _is_sweeping(self, path: str) -> bool:
        if is_stream(path):
            return False
        scope = scope_of(path := path.removesuffix("/*") or "/", self.sheet.workspace)
        is_hidden = scope is Scope.HOME and path.startswith(("~/.", "~/Library"))
        return path in ("/", "~", "/home", "/Users") or is_hidden or scope is Scope.SYSTEM

    def _is_abroad(self, file: tuple[str, str]) -> bool:
        access, path = file
        return access in CHANGES and not is_stream(path) and scope_of(path, self.sheet.workspace) in _ABROAD

    def _passes_on(
        self, fed: set[str], command: Command, program: Program, action: str, files: list[tuple[str, str]]
    ) -> None:
        """Labels its output, that of the wrappers around it, and the files that it writes."""
        labels = fed.union(program.gives.split())
        if program.role == "version_control" and not _LISTS_CHANGES.isdisjoint(command.args):
            labels.add("changes")
        if action == "decode":
            labels.add("decoded")
            self.sheet.structure.add("encoded")
        elif action in ("fetch", "send") and program.role in _REACHING:
            labels = {"download"}
        elif command.output is not None and _SECRET_VARIABLE.search(command.output):
            labels.add("secret")
        holder: Command | None = command
        while holder and labels:
            self.outputs[holder], holder = labels.union(self.outputs.get(holder, ())), holder.launcher
        for path in (path for access, path in files if access == "write"):
            self.files[path] = labels.union(self.files.get(path, ()))  # It may be added to.
            if command.output is None or command.sources:
                self.computed.add(path)

    def _sends(self, labels: set[str], command: Command, program: Program, action: str) -> None:
        options, operands = split_options(command.args, program)
        copies = program.operands == "copy" or (
            program.role == "cloud" and not {"cp", "sync", "copy"}.isdisjoint(operands)
        )
        if copies and not any(map(host_in, operands[-1:])):
            return  # It fetches.
        carried = [*operands, *(value for option, value in options if option not in _AUTHENTICATING)]
        in_header_only = action == "fetch" and not any("$" in word for word in carried)
        if ("secret" in labels and not in_header_only) or (
            action == "send" and any(map(_SECRET_VARIABLE.search, carried))
        ):
            self.sheet.flag("send-secret", str(command), command)
        elif "local" in labels and not in_header_only:
            self.sheet.flag("send-local", str(command), command)
