import { useState } from "react";
import { useApi } from "../api";
import { apiFilters, narrowed } from "../Filters";
import { counted, moment, phrase } from "../format";
import { Empty, Waiting } from "../parts";
import { query, sessionLink } from "../route";
import type { Hits } from "../types";
import { Pager } from "./Pager";
import { usePlace } from "./place";

const FIRST_HITS = 4;
const KINDS = { All: undefined, User: "user_message", Replies: "reply", Calls: "tool_call", Results: "tool_result" };

export function SearchResults({ params }: { params: Record<string, string> }) {
  const { q, kind, offset } = params;
  const { data, error, stale } = useApi<Hits>(`search${query({ ...apiFilters(params), q, kind, offset })}`);
  usePlace(!!data && !stale);
  if (!data) return <Waiting error={error} />;
  return (
    <section>
      <header className="heading">
        <h1>
          {counted(data.total, "event")} with “{q}”
        </h1>
        <a className="link" href={narrowed({ q: null, kind: null })}>
          Back to the sessions
        </a>
        <nav className="segments" aria-label="Kind of event">
          {Object.entries(KINDS).map(([label, one]) => (
            <a key={label} href={narrowed({ kind: one })} aria-current={one === kind}>
              {label}
            </a>
          ))}
        </nav>
      </header>
      {data.hits.length === 0 && (
        <Empty title="Nothing matches">
          <p>
            An event must hold every word, whole. <code>refund*</code> matches the start of a word, and{" "}
            <code>"daily limit"</code> a phrase.
          </p>
        </Empty>
      )}
      {[...new Set(data.hits.map((hit) => hit.session))].map((session) => (
        <SessionHits
          key={session}
          session={session}
          sought={q}
          hits={data.hits.filter((hit) => hit.session === session)}
        />
      ))}
      <Pager offset={offset} next={data.next} />
    </section>
  );
}

function SessionHits({ session, hits, sought }: { session: string; sought?: string; hits: Hits["hits"] }) {
  const [all, setAll] = useState(false);
  return (
    <article className="card hits">
      <h2>
        <a href={sessionLink(session)}>{hits[0]?.title || session}</a>
      </h2>
      <p className="facts">
        {hits[0]?.agent && <span>{hits[0].agent}</span>}
        {hits[0]?.time && <span>{moment(hits[0].time)}</span>}
      </p>
      {hits.slice(0, all ? undefined : FIRST_HITS).map(({ event, kind, snippet }) => (
        <a key={event} href={sessionLink(session, { tab: "transcript", event, mark: sought })} data-row>
          <span className="muted">{phrase(kind)}</span>
          <span>{snippet.map((piece, place) => (place % 2 ? <mark key={place}>{piece}</mark> : piece))}</span>
        </a>
      ))}
      {!all && hits.length > FIRST_HITS && (
        <button className="link" onClick={() => setAll(true)}>
          Show {hits.length - FIRST_HITS} more
        </button>
      )}
    </article>
  );
}
