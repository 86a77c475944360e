import { useMemo, useState } from "react";
import { clock, counted, duration } from "../format";
import { classes, Empty } from "../parts";
import { go, here } from "../route";
import type { Drawing, Step } from "../types";
import { Windowed } from "../Windowed";
import { claimPen, Claims } from "./Claims";
import { Diff, Extent } from "./Diff";
import { useDesk } from "./dossier";
import { Markdown } from "./Markdown";
import { familyOf, gist, Kind, Marks, useRowClasses } from "./steps";

const LONG_TEXT = 1200;
const TICKS: Record<string, string> = { completed: "☑", in_progress: "▸" };

export function Transcript({ steps }: { steps: Step[] }) {
  const { selected, wasLive } = useDesk();
  // A result is shown with its call.
  const rows = useMemo(() => steps.filter((step) => step.kind !== "tool_result" || !step.partner), [steps]);
  const current = selected ? rows.findIndex((step) => step === selected || step.partner === selected.id) : -1;
  if (rows.length === 0) return <Empty title="There is no such step" />;
  return (
    <Windowed label="Transcript" rows={rows} rowHeight={64} current={current} follow={wasLive && !selected}>
      {(step) => <Row key={step.id} step={step} />}
    </Windowed>
  );
}

function Row({ step }: { step: Step }) {
  const { byId, selected } = useDesk();
  const result = byId.get(step.partner ?? "");
  const { edits, tasks, output } = step.drawing ?? {};
  // A drawing says what the result would, unless the result failed or is pointed at.
  const isPlain = result?.tone !== "bad" && result !== selected;
  return (
    <div className={classes("entry", step.depth && "nested", useRowClasses(step, step.partner))}>
      {step.text && step.kind !== "reasoning" ? (
        <Message step={step} />
      ) : (
        <div className={classes(step.name !== undefined && "call")}>
          <Line step={step} />
          {step.drawing && <Drawn {...step.drawing} failed={result?.tone === "bad"} />}
          {result && !(isPlain && (edits || tasks || output)) && <Line step={result} brief={!!output?.lines.length} />}
          {result && isPlain && (edits || tasks || output) && <Marks id={result.id} />}
        </div>
      )}
    </div>
  );
}

function Line({ step, brief }: { step: Step; brief?: boolean }) {
  const { selected } = useDesk();
  const starts = step.kind === "tool_call";
  const { subject, edits, tasks, output } = step.drawing ?? {};
  const told = output ? subject : edits || tasks ? "" : (subject ?? gist(step));
  return (
    <a className="line" href={here({ event: step.id })} aria-current={step === selected}>
      <span className="number">{step.step}</span>
      <Kind step={step} />
      <span className={classes("clip", output && "command")}>
        {starts && <b>{step.name} </b>}
        {!brief && told}
      </span>
      <Marks id={step.id} />
      {starts && (step.seconds ?? 0) >= 0.001 && <span className="muted">{duration(step.seconds ?? null)}</span>}
    </a>
  );
}

function Drawn({ edits, tasks, output, failed }: Drawing & { failed: boolean }) {
  return (
    <>
      {edits?.map((edit, place) => (
        <div key={place} className="edit">
          <p className="row">
            <code className="clip">{edit.path}</code> <Extent {...edit} deleted={edit.deletes} />
          </p>
          <Diff lines={edit.diff.lines} />
          {edit.diff.more > 0 && (
            <a className="link" href={here({ tab: "changes", file: edit.path })}>
              {counted(edit.diff.more, "more line")}
            </a>
          )}
        </div>
      ))}
      {tasks && (
        <ol className="tasks" aria-label="To do">
          {tasks.map(({ text, status }, place) => (
            <li key={place} className={classes(status === "completed" && "muted")} title={status}>
              {TICKS[status] ?? "☐"} {text}
            </li>
          ))}
        </ol>
      )}
      {!!output?.lines.length && (
        <pre className={classes("output", failed && "bad")}>
          {output.more > 0 && `… ${counted(output.more, "earlier line")}\n`}
          {output.lines.join("\n")}
        </pre>
      )}
    </>
  );
}

export function Message({ step }: { step: Step }) {
  const { analysis, selected } = useDesk();
  const [claims, text] = [analysis?.claims[step.id] ?? [], step.text ?? ""];
  const [opened, setOpened] = useState(false);
  const folded = !opened && claims.length === 0 && text.length > LONG_TEXT && step !== selected;
  const shown = folded ? `${text.slice(0, LONG_TEXT / 2)}…` : text;
  const href = here({ event: step.id });
  return (
    <article className={classes("message", `is-${familyOf(step)}`, claims.length && "with-claims")}>
      <a className="line" href={href}>
        <span className="number">{step.step}</span>
        <Kind step={step} />
        <span className="muted clip">{step.kind !== "user_message" && step.actor}</span>
        <Marks id={step.id} />
        {step.time && <span className="muted">{clock(step.time)}</span>}
      </a>
      <div className="said" onClick={() => getSelection()?.isCollapsed && go(href)}>
        {step.kind === "user_message" ? shown : <Markdown text={shown} pen={claimPen(text, claims)} />}
        {folded && (
          <button className="link" onClick={() => setOpened(true)}>
            Show all
          </button>
        )}
      </div>
      {claims.length > 0 && <Claims claims={claims} />}
    </article>
  );
}
