"""Judges the commands of a shell script, and follows data from one to the next."""

import re
from collections.abc import Set

from tachograph.actions.patterns import words_of
from tachograph.actions.places import Scope, host_in, is_loopback, is_stream, resolve, scope_of
from tachograph.actions.risk.assessment import CHANGES, Sheet, Signal
from tachograph.actions.rulebook import Program
from tachograph.actions.shell import Command, Script
from tachograph.actions.shell.operands import files_of
from tachograph.actions.shell.script import split_options

_UNKNOWN = Program(run="", role="unknown", operands="use")
_REACHING = ("network", "remote")
_ABROAD = (Scope.HOME, Scope.SYSTEM, Scope.TEMPORARY)
_SOCKET = re.compile(r"/dev/(?:tcp|udp)/([^/]+)")
_SECRET_VARIABLE = re.compile(r"\$\w{0,40}(?:SECRET|TOKEN|PASSWORD|API_?KEY|ACCESS_KEY|PRIVATE_KEY)")
_AUTHENTICATING = ("-H", "--header", "-u", "--user", "--oauth2-bearer", "--password")


def judge_script(sheet: Sheet, script: Script) -> None:
    sheet.structure |= script.structure
    sheet.commands += script.commands
    for fault in script.faults:
        sheet.structure.add("unparsed")
        sheet.does("run")
        sheet.signals.append(Signal.of(sheet.rules.signals["unparsed"], fault, name="unparsed"))
    if {"recursive", "piped", "background"} <= script.structure:
        sheet.flag("fork-bomb")
    for name, value in script.assigned.items():
        setting = f"{name}={value}"
        risks = sheet.rules.commands.get("=", ())
        sheet.signals += [Signal.of(risk, setting) for risk in risks if risk.fits({setting.lower()}, set(), set())]
    for path, text in script.written.items():
        sheet.fills(path, text)
    flow = _Flow(sheet)
    for command in script.commands:
        flow.judge(command)


def judge_sql(sheet: Sheet, text: str, command: Command | None = None) -> None:
    from tachograph.actions.risk.sql import effects  # sqlglot takes longer to import than a whole hook may.

    sheet.capabilities.add("database")
    for action, signal in effects(text):
        sheet.does(action, "database")
        if signal:
            sheet.flag(signal, text, command)
        if signal == "sql-unparsed":
            sheet.structure.add("unparsed")


class _Flow:
    """Labels travel with data: `download`, `decoded`, `secret`, and `local` for whatever else this machine knows."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.outputs: dict[Command, set[str]] = {}
        self.files: dict[str, set[str]] = {}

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
                fed |= self._touches(access, path, command)
                files.append((access, resolve(path, command.cwd)))
        for host in hosts:
            sheet.reach(host, command)
        if action in ("send", "fetch") and not (hosts and all(map(is_loopback, hosts))):
            self._sends(fed, command, program, action)
            if program.role in _REACHING or program.gives == "untrusted":
                sheet.labels.add("untrusted")
        self._match(command, words, fed, files)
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

    def _touches(self, access: str, path: str, command: Command) -> set[str]:
        """Returns the labels of what the command reads."""
        sheet, absolute = self.sheet, resolve(path, command.cwd)
        labels, held = sheet.touch(access, path, command), self.files.get(absolute, set())
        if access == "execute":
            self._runs(held, command, path)
            if "sudo" in command.via and scope_of(absolute, sheet.workspace) is Scope.TEMPORARY:
                sheet.flag("run-temporary-as-root", path, command)
        elif access == "permit" and "download" in held:
            sheet.flag("prepare-download", path, command)
        return {"local", *labels, *held} if access in ("read", "move") else set()

    def _match(self, command: Command, words: set[str], fed: set[str], files: list[tuple[str, str]]) -> None:
        sheet = self.sheet
        for name in (command.program, "(code)") if command.names else (command.program,):
            for risk in sheet.rules.commands.get(name, ()):
                if risk.fits(words, command.names, fed) and (not risk.abroad or any(map(self._is_abroad, files))):
                    sheet.signals.append(Signal.of(risk, str(command), command))

    def _is_abroad(self, file: tuple[str, str]) -> bool:
        access, path = file
        return access in CHANGES and not is_stream(path) and scope_of(path, self.sheet.workspace) in _ABROAD

    def _passes_on(
        self, fed: set[str], command: Command, program: Program, action: str, files: list[tuple[str, str]]
    ) -> None:
        """Labels its output, that of the wrappers around it, and the files that it writes."""
        labels = fed.union(program.gives.split())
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
        self.files.update((path, labels) for access, path in files if access == "write")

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
