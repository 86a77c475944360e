import { useEffect, useRef, useState } from "react";
import { counted, phrase } from "../format";
import { Badge, Waiting } from "../parts";
import { here } from "../route";
import type { ChangedFile, Changes as Made, CheckResult } from "../types";
import { Diff, Extent } from "./Diff";
import { useDesk } from "./dossier";

const OPEN_UP_TO_LINES = 300;
const MOST_ACTS = 4;

const lastChecks = ({ checks }: Made) => checks.filter(({ stands }) => stands);

const stepLink = ({ event, step }: { event: string; step: number }) => (
  <a className="link step" href={here({ tab: "transcript", event, only: null, file: null })}>
    step {step}
  </a>
);

export function Changes({ file }: { file?: string }) {
  const { changes } = useDesk();
  if (!changes) return <Waiting />;
  const { files, elsewhere, checks, delegations } = changes;
  const acts = actsOf(changes);
  const isSmall = files.reduce((lines, { added, removed }) => lines + added + removed, 0) <= OPEN_UP_TO_LINES;
  return (
    <div className="overview">
      <section className="card" aria-label="Checks and commits">
        <Checks changes={changes} />
        {checks.length > lastChecks(changes).length && (
          <details>
            <summary>All {counted(checks.length, "run")}</summary>
            {checks.map((check, place) => (
              <Check key={place} check={{ ...check, stale: false }} />
            ))}
          </details>
        )}
        <Acts acts={acts.slice(-MOST_ACTS)} />
        {acts.length > MOST_ACTS && (
          <details>
            <summary>{counted(acts.length - MOST_ACTS, "earlier git step")}</summary>
            <Acts acts={acts.slice(0, -MOST_ACTS)} />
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

export function Checks({ changes }: { changes: Made }) {
  return (
    <div className="outcomes">
      {changes.checks.length === 0 && <p className="muted">No test, build or linter was run.</p>}
      {lastChecks(changes).map((check, place) => (
        <Check key={place} check={check} />
      ))}
    </div>
  );
}

/** What went into version control, in order. */
export const actsOf = ({ commits, pull_requests, git }: Made) =>
  [
    ...commits.map((one) => ({ ...one, name: one.hash, text: one.subject, note: "" })),
    ...pull_requests.map((one) => ({ ...one, name: `#${one.number}`, text: one.url || "Pull request", note: "" })),
    ...git.map((one) => ({
      ...one,
      name: "",
      text: one.command,
      note: one.worked === false ? "failed" : one.worked ? "" : "result unclear",
    })),
  ].sort((a, b) => a.step - b.step);

export function Acts({ acts }: { acts: ReturnType<typeof actsOf> }) {
  return (
    acts.length > 0 && (
      <div className="outcomes">
        {acts.map((act, place) => (
          <p key={place} className="row outcome">
            {act.name && <code>{act.name}</code>}{" "}
            <span className="clip">
              {act.text} <span className="muted">{act.note}</span>
            </span>{" "}
            {stepLink(act)}
          </p>
        ))}
      </div>
    )
  );
}

function Check({ check }: { check: CheckResult }) {
  const { kind, passed, stale, narrow, command, summary } = check;
  return (
    <p className="row outcome">
      <Badge tone={passed === null ? "quiet" : !passed ? "bad" : stale ? "warn" : "good"}>
        {phrase(narrow && passed && kind === "tests" ? "chosen tests" : kind)}{" "}
        {passed === null ? "unclear" : passed ? "passed" : "failed"}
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
