// Small pieces that several views share.

import { type ReactNode, useEffect } from "react";
import { cost, counted, duration, moment, phrase } from "./format";
import { Icon, type IconName } from "./Icon";
import type { Listing, Severity, Tone } from "./types";

export const TONES: Record<Severity, Tone> = { HIGH: "bad", MEDIUM: "warn", LOW: "quiet" };

export const classes = (...names: unknown[]) => names.filter(Boolean).join(" ");

/** A colour always comes with a shape and a word. */
export function Badge({ tone, icon = tone, children }: { tone: Tone; icon?: IconName; children: ReactNode }) {
  return (
    <span className={`badge ${tone}`}>
      <Icon name={icon} />
      {children}
    </span>
  );
}

/** A session that was altered, failed, stopped short or has not ended is never shown as fine. */
export function headline({ seal, erased, severity, status, verdict }: Listing): [string, Tone] {
  if (seal === "altered") return ["Altered", "bad"];
  if (verdict === "Not diagnosed yet.") return ["Waiting", "quiet"];
  if (erased) return ["Erased", "quiet"];
  if (severity && severity !== "LOW") return [phrase(severity), TONES[severity]];
  if (status === "failed" || status === "interrupted") return [phrase(status), "warn"];
  if (status === "running") return ["Running", "plain"];
  return severity ? ["Low", "quiet"] : ["No findings", status === "completed" ? "good" : "quiet"];
}

export function Headline({ listing }: { listing: Listing }) {
  const [label, tone] = headline(listing);
  return <Badge tone={tone}>{label}</Badge>;
}

export const projectOf = ({ labels }: Listing) => labels.project.at(-1);

const few = (names: string[]) => names.slice(0, 2).join(", ") + (names.length > 2 ? ` +${names.length - 2}` : "");

/** A sentence of ours, in which backticks mark a command or a name. */
export const Prose = ({ children: text }: { children: string }) =>
  text.split(/`([^`\n]+)`/).map((part, place) =>
    place % 2 ? (
      <code key={place} className="quoted">
        {part}
      </code>
    ) : (
      part
    ),
  );

/** `brief` leaves out the agent and the model. */
export function Facts({ listing, brief }: { listing: Listing; brief?: boolean }) {
  const { labels, started, ended, status, failed_tool_calls: failed } = listing;
  const facts = [
    projectOf(listing),
    labels.branch.at(-1),
    few(labels.user),
    !brief && few(labels.agent),
    !brief && few(labels.model),
    started !== null && moment(started),
    started && ended && ended - started >= 1 && duration(ended - started),
    counted(listing.tool_calls, "call") + (failed ? `, ${failed} failed` : ""),
    cost(listing.usage),
    status !== "completed" && (status === "unknown" ? "ending unknown" : status),
    listing.seal === "unverified" && "seal unverified",
  ];
  return <p className="facts">{facts.map((fact, place) => fact && <span key={place}>{fact}</span>)}</p>;
}

export function Empty({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Waiting({ error }: { error?: Error }) {
  return error ? (
    <Empty title="That could not be shown">
      <p role="alert">{error.message.replace(/^./, (first) => first.toUpperCase())}.</p>
    </Empty>
  ) : (
    <p className="loading" role="status">
      Loading…
    </p>
  );
}

export function Meter({ share, tone = "plain" }: { share: number; tone?: Tone }) {
  return (
    <span className={`meter ${tone}`} aria-hidden>
      <span style={{ width: `${Math.min(1, share || 0) * 100}%` }} />
    </span>
  );
}

export function useTitle(title?: string) {
  useEffect(() => void (document.title = title ? `${title} · Tachograph` : "Tachograph"), [title]);
}
