"""How well `changes` and `blame` agree with what real Claude Code logs themselves record.

Give it a folder of logs. Without one it does nothing.
"""

import json
import re
import sys
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

import msgspec
from harness import scratch

from tachograph.analysis.case import Case
from tachograph.analysis.logbook.events import events_in
from tachograph.analysis.logbook.writing import logbook_of
from tachograph.cli.targets import resolve
from tachograph.daily.blame import Writing, attribute
from tachograph.daily.changes import changes
from tachograph.effects.diffs import lines_of
from tachograph.model.calls import Call

HASH = re.compile(r"^\[[^\]\n]+ ([0-9a-f]{7,40})\] ", re.M)


def records(log):
    for line in log.read_text(errors="replace").split("\n"):
        with suppress(ValueError):
            yield json.loads(line)


def results(log):
    """Each call's id, with Claude Code's own record of its result. An echo of a subagent may have only the text."""
    for record in records(log):
        with suppress(LookupError, TypeError):
            is_echo = record["type"] == "progress"
            said = record["data"]["message"] if is_echo else record
            block = said["message"]["content"][0]
            yield (
                block["tool_use_id"],
                said.get("toolUseResult", block["content"]) if is_echo else said["toolUseResult"],
            )


def signed(lines):
    return [line for line in lines if line[:1] in ("+", "-")]


def fits(shown, recorded):
    return bool(re.fullmatch(".+".join(map(re.escape, re.split(r"\[secret:\w+\]", shown))), recorded, re.S))


def writings_of(case):
    for written in logbook_of(case).written:
        yield Writing(written, written.call(events_in(case.session, written.ids)), is_ours=True)


def without_record(writing):
    """As from an agent that logs only the call's arguments."""
    end = writing.call.end
    bare = msgspec.structs.replace(end, payload=msgspec.structs.replace(end.payload, detail=None))
    return Writing(writing.written, Call(writing.call.start, bare), is_ours=True)


def histories(edits):
    """Each file after its last unbroken run of edits, with who wrote each line, followed by line number."""
    files = defaultdict(list)
    runs = defaultdict(list)
    for id, result in edits.items():
        if not isinstance(result.get("originalFile"), str) or not result["originalFile"]:
            continue
        path, before = result["filePath"], lines_of(result["originalFile"])
        if [text.split() for text, _ in files[path]] != [text.split() for text in before]:
            files[path], runs[path] = [(text, None) for text in before], []
        runs[path].append(id)
        for hunk in reversed(result["structuredPatch"]):
            at = hunk["oldStart"] - 1
            for line in hunk["lines"]:
                if line[:1] == "-":
                    del files[path][at : at + 1]
                elif line[:1] == "+":
                    files[path].insert(at, (line[1:], id))
                at += line[:1] in ("+", " ")
    return [(files[path], runs[path]) for path in runs]


def score(log, tally):
    recorded = dict(results(log))
    edits = {id: one for id, one in recorded.items() if isinstance(one, dict) and one.get("structuredPatch")}
    cases = [Case(target.load()) for target in resolve([str(log)], None)]
    made = {one.call.start.call_id: one for case in cases for one in writings_of(case)}
    ids = {one.call.start.id: id for id, one in made.items()}
    shown = {
        ids[edit.event]: [line for hunk in edit.hunks for line in hunk.lines]
        for case in cases
        for found in [changes(case)]
        for file in found.files + found.elsewhere
        for edit in file.edits
    }
    for id, result in edits.items():
        expected = signed(line for hunk in result["structuredPatch"] for line in hunk["lines"])
        found = signed(shown.get(id, []))
        tally["edits", found == expected] += 1
        tally["edits, but for redacted secrets", len(found) == len(expected) and all(map(fits, found, expected))] += 1
    outputs = (one.get("stdout", "") if isinstance(one, dict) else str(one) for one in recorded.values())
    printed, listed = (
        set(HASH.findall("\n".join(outputs))),
        {one.hash for case in cases for one in changes(case).commits},
    )
    tally.update(("printed hashes that are listed", hash in listed) for hash in printed)
    tally.update(("listed hashes that were printed", hash in printed) for hash in listed)
    for lines, run in histories(edits):
        for name, told in (("with the patches", lambda one: one), ("from arguments alone", without_record)):
            writings = [told(made[id]) for id in reversed(run) if id in made]
            found = attribute([text for text, _ in lines], writings)
            for index, (text, writer) in enumerate(lines):
                said = found[index].call.start.call_id if index in found else None
                if text.strip():
                    tally[
                        f"blame {name}: {'lines given to the right edit' if writer else 'older lines left alone'}",
                        said == writer,
                    ] += 1


if len(sys.argv) > 1:
    logs, tally = sorted(Path(sys.argv[1]).resolve().rglob("claude*.jsonl")), Counter()
    with scratch():
        for log in logs:
            score(log, tally)
    print(f"{len(logs)} logs")
    for name in sorted({name for name, _ in tally}):
        right, every = tally[name, True], tally[name, True] + tally[name, False]
        print(f"{name}: {right:,} of {every:,} ({right / every:.2%})")
