// A session at a glance: what it was asked, what it changed, and whether its last word was true.

import { counted } from "../format";
import { Badge } from "../parts";
import { here } from "../route";
import type { Changes, Step } from "../types";
import { Acts, actsOf, Checks } from "./Changes";
import { Extent } from "./Diff";
import { useDesk } from "./dossier";
import { Message } from "./Transcript";

const MOST_REQUESTS = 5;
const TELLING_WORDS = 4;
const MOST_FILES = 4;
const MOST_GIT_STEPS = 2;

/** The opening request, and those after which the most lines were changed, in the order in which they were made. */
function weightiest(requests: Step[], { files }: Changes) {
  const lines = new Map<Step | undefined, number>();
  for (const { step, hunks } of files.flatMap(({ edits }) => edits)) {
    const request = requests.findLast((one) => one.step < step && one.summary.split(" ").length >= TELLING_WORDS);
    lines.set(request, (lines.get(request) ?? 0) + hunks.reduce((sum, hunk) => sum + hunk.lines.length, 0));
  }
  const later = requests.slice(1).sort((a, b) => (lines.get(b) ?? 0) - (lines.get(a) ?? 0));
  return [...requests.slice(0, 1), ...later.slice(0, MOST_REQUESTS - 1)].sort((a, b) => a.step - b.step);
}

export function Brief() {
  const { steps, changes, analysis } = useDesk();
  if (!changes) return null;
  const requests = steps.filter(({ kind }) => kind === "user_message");
  const reply = steps.findLast(({ kind, depth, text }) => kind === "reply" && !depth && text);
  const files = changes.files.toSorted((a, b) => b.added + b.removed - a.added - a.removed);
  const acts = actsOf(changes);
  const claims = Object.values(analysis?.claims ?? {}).flat();
  const tally = (verdict: string) => claims.filter((claim) => claim.verdict === verdict).length;
  return (
    <>
      <div className="columns brief">
        <section className="card" aria-label="Asked">
          <h2>Asked</h2>
          {weightiest(requests, changes).map(({ id, summary }) => (
            <a key={id} className="request" href={here({ tab: "transcript", event: id })}>
              {summary}
            </a>
          ))}
          {requests.length > MOST_REQUESTS && (
            <a className="link" href={here({ tab: "transcript", only: "turns", event: null })}>
              All {counted(requests.length, "message")}
            </a>
          )}
        </section>
        <section className="card" aria-label="Changed">
          <h2>{files.length ? `Changed ${counted(files.length, "file")}` : "Changed no file"}</h2>
          {files.slice(0, MOST_FILES).map((file) => (
            <a key={file.path} className="row outcome" href={here({ tab: "changes", file: file.path })}>
              <code className="clip">{file.path}</code> <Extent {...file} />
            </a>
          ))}
          <Checks changes={changes} />
          <Acts acts={acts.slice(-MOST_GIT_STEPS)} />
          {(files.length > MOST_FILES || acts.length > MOST_GIT_STEPS) && (
            <a className="link" href={here({ tab: "changes" })}>
              All changes
            </a>
          )}
        </section>
      </div>
      {reply && (
        <section aria-label="Last reply">
          <header className="row">
            <h2>Last reply</h2>
            {analysis && (
              <span className="muted">
                {!analysis.claims[reply.id] && "It makes no claim that the record can test. "}
                In the whole session, {counted(claims.length, "claim")}
                {claims.length > 0 && ":"}
              </span>
            )}
            {tally("supported") > 0 && <Badge tone="good">{tally("supported")} supported</Badge>}
            {tally("contradicted") > 0 && <Badge tone="bad">{tally("contradicted")} contradicted</Badge>}
            {tally("unverifiable") > 0 && (
              <Badge tone="quiet" icon="question">
                {tally("unverifiable")} unverifiable
              </Badge>
            )}
          </header>
          <div className="entry">
            <Message step={reply} />
          </div>
        </section>
      )}
    </>
  );
}
