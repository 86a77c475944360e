import { useApi } from "../api";
import { apiFilters, narrowed } from "../Filters";
import { phrase } from "../format";
import { Empty, Waiting } from "../parts";
import { query, sessionLink } from "../route";
import type { Hits } from "../types";
import { Pager } from "./Pager";

export function SearchResults({ params }: { params: Record<string, string> }) {
  const { q, offset } = params;
  const { data, error } = useApi<Hits>(`search${query({ ...apiFilters(params), q, offset })}`);
  if (!data) return <Waiting error={error} />;
  return (
    <section>
      <header className="heading">
        <h1>Events that hold “{q}”</h1>
        <a className="link" href={narrowed({ q: null })}>
          Back to the sessions
        </a>
      </header>
      {data.hits.length === 0 && (
        <Empty title="Nothing matches">
          <p>
            An event must hold every word, whole. <code>refund*</code> matches the start of a word, and{" "}
            <code>"daily limit"</code> a phrase.
          </p>
        </Empty>
      )}
      {[...new Set(data.hits.map((hit) => hit.session))].map((session) => {
        const hits = data.hits.filter((hit) => hit.session === session).reverse();
        return (
          <article key={session} className="card hits">
            <h2>
              <a href={sessionLink(session)}>{hits[0]?.title || session}</a>
            </h2>
            {hits.map(({ event, kind, snippet }) => (
              <a key={event} href={sessionLink(session, { tab: "transcript", event })} data-row>
                <span className="muted">{phrase(kind)}</span>
                <span>{snippet.map((piece, place) => (place % 2 ? <mark key={place}>{piece}</mark> : piece))}</span>
              </a>
            ))}
          </article>
        );
      })}
      <Pager offset={offset} next={data.next} />
    </section>
  );
}
