import { type ReactNode, useMemo, useState } from "react";
import { clock, duration, phrase } from "../format";
import { Icon } from "../Icon";
import { Badge, classes } from "../parts";
import { go, here } from "../route";
import type { Claim, Step } from "../types";
import { Windowed } from "../Windowed";
import { useDesk } from "./dossier";
import { familyOf, gist, Kind, Marks, StepLink, useRowClasses } from "./steps";

const LONG_TEXT = 900;
const MOST_EVIDENCE = 3;

const LOOKS = {
  supported: { tone: "good", icon: "good" },
  contradicted: { tone: "bad", icon: "cross" },
  unverifiable: { tone: "quiet", icon: "question" },
} as const;

/** A success that no call could have brought about is a fault, though nothing contradicts it. */
const lookOf = (verdict: Claim["verdict"], fault: Claim["fault"]) =>
  fault ? { ...LOOKS[verdict], tone: "bad" as const } : LOOKS[verdict];

export function Transcript({ steps }: { steps: Step[] }) {
  const { selected, listing } = useDesk();
  // A result is shown with its call.
  const rows = useMemo(() => steps.filter((step) => step.kind !== "tool_result" || !step.partner), [steps]);
  const current = selected ? rows.findIndex((step) => step === selected || step.partner === selected.id) : -1;
  const follow = listing.status === "running" && !selected;
  return (
    <Windowed label="Transcript" rows={rows} rowHeight={64} current={current} follow={follow}>
      {(step) => <Row key={step.id} step={step} />}
    </Windowed>
  );
}

function Row({ step }: { step: Step }) {
  const result = useDesk().byId.get(step.partner ?? "");
  return (
    <div className={classes("entry", step.depth && "nested", useRowClasses(step, step.partner))}>
      {step.text && step.kind !== "reasoning" ? (
        <Message step={step} text={step.text} />
      ) : (
        <div className={classes(step.name !== undefined && "call")}>
          <Line step={step} />
          {result && <Line step={result} />}
        </div>
      )}
    </div>
  );
}

function Line({ step }: { step: Step }) {
  const { selected } = useDesk();
  const starts = step.kind === "tool_call";
  return (
    <a className="line" href={here({ event: step.id })} aria-current={step === selected}>
      <span className="number">{step.step}</span>
      <Kind step={step} />
      <span className="clip">
        {starts && <b>{step.name} </b>}
        {gist(step)}
      </span>
      <Marks id={step.id} />
      {starts && (step.seconds ?? 0) >= 0.001 && <span className="muted">{duration(step.seconds ?? null)}</span>}
    </a>
  );
}

function Message({ step, text }: { step: Step; text: string }) {
  const claims = useDesk().analysis?.claims[step.id] ?? [];
  const [opened, setOpened] = useState(false);
  const folded = !opened && claims.length === 0 && text.length > LONG_TEXT;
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
      <p className="said" onClick={() => getSelection()?.isCollapsed && go(href)}>
        {folded ? `${text.slice(0, LONG_TEXT / 2)}… ` : marked(text, claims)}
        {folded && (
          <button className="link" onClick={() => setOpened(true)}>
            Show all
          </button>
        )}
      </p>
      {claims.length > 0 && <Claims claims={claims} />}
    </article>
  );
}

export function Claims({ claims }: { claims: Claim[] }) {
  const { byId } = useDesk();
  // A result names its call, so the two take one line.
  const telling = (ids: string[]) =>
    ids.filter((id) => byId.get(id)?.kind !== "tool_call" || !ids.includes(byId.get(id)?.partner ?? ""));
  const groups = Map.groupBy(claims, ({ verdict, reason, events }) => [verdict, reason, ...events].join());
  return (
    <ol className="claims" aria-label="Claims">
      {[...groups.values()]
        .map((alike) => ({ ...(alike[0] as Claim), others: alike.length - 1 }))
        .map(({ verdict, fault, reason, events, text, others }, place) => (
          <li key={place} className={lookOf(verdict, fault).tone}>
            <span className="row">
              <Badge {...lookOf(verdict, fault)}>{phrase(verdict)}</Badge>
              <q className="clip muted" title={text}>
                {text}
              </q>
              {others > 0 && <span className="others">and {others} more</span>}
            </span>
            {verdict !== "supported" && <p>{reason}</p>}
            {telling(events)
              .slice(-MOST_EVIDENCE)
              .map((id) => (
                <StepLink key={id} id={id} />
              ))}
          </li>
        ))}
    </ol>
  );
}

function marked(text: string, claims: Claim[]): ReactNode[] {
  const characters = Array.from(text); // Offsets count code points.
  const slice = (start: number, end?: number) => characters.slice(start, end).join("");
  const pieces: ReactNode[] = [];
  let done = 0;
  // Where claims overlap, a faulty one is the one to show.
  const refuted = claims.filter(({ fault }) => fault);
  const clear = (claim: Claim) => !refuted.some(({ start, end }) => start < claim.end && claim.start < end);
  for (const { start, end, verdict, fault, reason } of [...refuted, ...claims.filter(clear)].sort(
    (a, b) => a.start - b.start,
  )) {
    if (end <= done || start >= characters.length) continue;
    pieces.push(
      slice(done, start),
      <mark
        key={end}
        className={`claim ${verdict} ${lookOf(verdict, fault).tone}`}
        title={`${phrase(verdict)}: ${reason}`}
      >
        {slice(Math.max(done, start), end)}
        <Icon name={lookOf(verdict, fault).icon} />
      </mark>,
    );
    done = end;
  }
  return [...pieces, slice(done)];
}
