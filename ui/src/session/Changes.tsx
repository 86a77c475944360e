import { useEffect, useRef, useState } from "react";
import { counted, phrase } from "../format";
import { Badge, Waiting } from "../parts";
import { here } from "../route";
import type { ChangedFile, Changes as Made, CheckResult } from "../types";
import { Diff, Extent } from "./Diff";
import { useDesk } from "./dossier";

const OPEN_UP_TO_LINES = 300;

export const lastChecks = ({ checks }: Made) => [...new Map(checks.map((check) => [check.kind, check])).values()];

const stepLink = ({ event, step }: { event: string; step: number }) => (
  <a className="link step" href={here({ tab: "transcript", event, only: null, file: null })}>
    step {step}
  </a>
);

export function Changes({ file }: { file?: string }) {
  const { changes } = useDesk();
  if (!changes) return <Waiting />;
  const { files, elsewhere, checks, delegations } = changes;
  const isSmall = files.reduce((lines, { added, removed }) => lines + added + removed, 0) <= OPEN_UP_TO_LINES;
  return (
    <div className="overview">
      <section className="card" aria-label="Checks and commits">
        <Outcomes changes={changes} />
        {checks.length > lastChecks(changes).length && (
          <details>
            <summary>All {counted(checks.length, "run")}</summary>
            {checks.map((check, place) => (
              <Check key={place} check={{ ...check, stale: false }} />
            ))}
          </details>
        )}
      </section>
      <section aria-label="Files">
        <h2>{files.length ? `${counted(files.length, "file")} changed` : "No file was changed"}</h2>
        {delegations > 0 && (
          <p className="muted">The steps of {counted(delegations, "subagent")} are not in the record.</p>
        )}
        {files.map((one) => (
          <File key={one.path} file={one} open={isSmall} sought={one.path === file} />
        ))}
        {elsewhere.length > 0 && <h2>Outside the workspace</h2>}
        {elsewhere.map((one) => (
          <File key={one.path} file={one} open={false} sought={one.path === file} />
        ))}
      </section>
    </div>
  );
}

/** The last check of each kind, and what went into version control. `most` limits the latter to its last few. */
export function Outcomes({ changes, most = Infinity }: { changes: Made; most?: number }) {
  const acts = [
    ...changes.commits.map((one) => ({ ...one, name: one.hash, text: one.subject })),
    ...changes.pull_requests.map((one) => ({ ...one, name: `Pull request ${one.number}`, text: one.url })),
    ...changes.git.map((one) => ({
      ...one,
      name: phrase(one.kind) + (one.worked === false ? " failed" : one.worked ? "" : ", result unclear"),
      text: one.command,
    })),
  ].sort((a, b) => a.step - b.step);
  return (
    <>
      {changes.checks.length === 0 && <p className="muted">No test, build or linter was run.</p>}
      {lastChecks(changes).map((check) => (
        <Check key={check.kind} check={check} />
      ))}
      {acts.length > most && <p className="muted">{counted(acts.length - most, "earlier git step")}, and then</p>}
      {acts.slice(-most).map((act, place) => (
        <p key={place} className="row outcome">
          <code>{act.name}</code> <span className="clip">{act.text}</span> {stepLink(act)}
        </p>
      ))}
    </>
  );
}

function Check({ check }: { check: CheckResult }) {
  const { kind, passed, stale, command, summary } = check;
  return (
    <p className="row outcome">
      <Badge tone={passed === null ? "quiet" : !passed ? "bad" : stale ? "warn" : "good"}>
        {phrase(kind)} {passed === null ? "unclear" : passed ? "passed" : "failed"}
        {stale && ", then edited"}
      </Badge>
      <span className="clip" title={summary}>
        {command} <span className="muted">{summary}</span>
      </span>
      {stepLink(check)}
    </p>
  );
}

function File({ file, open, sought }: { file: ChangedFile; open: boolean; sought: boolean }) {
  const [isOpen, setOpen] = useState(open || sought);
  const box = useRef<HTMLDetailsElement>(null);
  useEffect(() => void (sought && box.current?.scrollIntoView()), [sought]);
  return (
    <details ref={box} className="card file" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <code>{file.path}</code> <Extent {...file} />
      </summary>
      {isOpen &&
        file.edits.map((edit, place) => (
          <div key={place} className="edit">
            <p className="row muted">
              {stepLink(edit)} {edit.by}
            </p>
            <Diff lines={edit.hunks.flatMap(({ start, lines }) => [start ? `@@ line ${start}` : "@@", ...lines])} />
          </div>
        ))}
    </details>
  );
}
