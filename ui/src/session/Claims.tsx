// What the record says of the claims in a reply.

import { Fragment, type ReactNode } from "react";
import { phrase } from "../format";
import { Icon } from "../Icon";
import { Badge, Prose } from "../parts";
import type { Claim } from "../types";
import { useDesk } from "./dossier";
import type { Pen } from "./Markdown";
import { StepLink } from "./steps";

const MOST_EVIDENCE = 3;

const LOOKS = {
  supported: { tone: "good", icon: "good" },
  contradicted: { tone: "bad", icon: "cross" },
  unverifiable: { tone: "quiet", icon: "question" },
} as const;

/** A success that no call could have brought about is a fault, though nothing contradicts it. */
const lookOf = (verdict: Claim["verdict"], fault: Claim["fault"]) =>
  fault ? { ...LOOKS[verdict], tone: "bad" as const } : LOOKS[verdict];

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
                <Prose>{text}</Prose>
              </q>
              {others > 0 && <span className="others">and {others} more</span>}
            </span>
            {verdict !== "supported" && (
              <p>
                <Prose>{reason}</Prose>
              </p>
            )}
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

/** Underlines the claims in any piece of a reply. */
export function claimPen(text: string, claims: Claim[]): Pen {
  const characters = Array.from(text); // A claim's offsets count code points.
  const offsetOf = (place: number) => characters.slice(0, place).join("").length;
  // Where claims overlap, a faulty one is the one to show.
  const refuted = claims.filter(({ fault }) => fault);
  const clear = (claim: Claim) => !refuted.some(({ start, end }) => start < claim.end && claim.start < end);
  const spans = [...refuted, ...claims.filter(clear)]
    .map((claim) => ({ ...claim, start: offsetOf(claim.start), end: offsetOf(claim.end) }))
    .sort((a, b) => a.start - b.start);
  return (piece, offset) => {
    const drawn: ReactNode[] = [];
    let done = 0;
    for (const { verdict, fault, reason, ...span } of spans) {
      const [start, end] = [Math.max(done, span.start - offset), Math.min(piece.length, span.end - offset)];
      if (start >= end) continue;
      const { tone, icon } = lookOf(verdict, fault);
      drawn.push(
        <Fragment key={end}>
          {piece.slice(done, start)}
          <mark className={`claim ${verdict} ${tone}`} title={`${phrase(verdict)}: ${reason}`}>
            {piece.slice(start, end)}
            {/^[*_`]*$/.test(text.slice(offset + end, span.end)) && <Icon name={icon} />}
          </mark>
        </Fragment>,
      );
      done = end;
    }
    return [...drawn, piece.slice(done)];
  };
}
