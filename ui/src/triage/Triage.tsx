import { useState } from "react";
import { useApi } from "../api";
import { apiFilters, Filters, narrowed } from "../Filters";
import { counted, percent, phrase, whole } from "../format";
import { Icon } from "../Icon";
import { focusRow, useKeys } from "../keys";
import { classes, Empty, Facts, Headline, headline, Meter, Prose, useTitle, Waiting } from "../parts";
import { here, link, query, sessionLink } from "../route";
import type { Facets, Listing, Listings } from "../types";
import { Pager } from "./Pager";
import { notePlace, usePlace } from "./place";
import { SearchResults } from "./SearchResults";

type Props = { params: Record<string, string> };

const MOST_GROUPS = 8;

export function Triage({ params }: Props) {
  const facets = useApi<Facets>(`facets${query(apiFilters({ ...params, failure: null }))}`).data;
  useTitle(params.q ? `Search for ${params.q}` : "Triage");
  useKeys({ j: () => focusRow(1), k: () => focusRow(-1) });
  return (
    <main className="page" onScroll={({ currentTarget }) => notePlace(currentTarget)}>
      <Filters params={params} facets={facets} />
      <div className="triage">
        {params.q ? <SearchResults params={params} /> : <Sessions params={params} />}
        {facets && <Groups facets={facets} chosen={params.failure} />}
      </div>
    </main>
  );
}

function Sessions({ params }: Props) {
  const { order, offset } = params;
  const { data, error, stale } = useApi<Listings>(`traces${query({ ...apiFilters(params), order, offset })}`);
  const [picked, setPicked] = useState<string[]>([]);
  const pick = (id: string) =>
    setPicked(picked.includes(id) ? picked.filter((other) => other !== id) : [...picked.slice(-1), id]);
  usePlace(!!data && !stale);
  if (!data) return <Waiting error={error} />;
  return (
    <section>
      <header className="heading">
        <h1>{counted(data.total, "session")}</h1>
        {picked.length === 1 && <span className="muted">Tick another to compare them</span>}
        {picked.length === 2 && (
          <a className="button primary" href={link("compare", { a: picked[0], b: picked[1] })}>
            <Icon name="compare" /> Compare the two
          </a>
        )}
        <nav className="segments" aria-label="Order">
          <a href={narrowed({ order: null })} aria-current={!order}>
            Most suspect
          </a>
          <a href={narrowed({ order: "newest" })} aria-current={order === "newest"}>
            Newest
          </a>
        </nav>
      </header>
      {data.traces.length === 0 && (
        <Empty
          title={query(apiFilters(params)) ? "No session fits these filters" : "The first sessions are being diagnosed"}
        />
      )}
      <ol className="card sessions">
        {data.traces.map((listing) => (
          <li key={listing.session} className={headline(listing)[1]}>
            <Row listing={listing} />
            <input
              type="checkbox"
              title="Compare"
              aria-label={`Compare ${listing.title}`}
              checked={picked.includes(listing.session)}
              onChange={() => pick(listing.session)}
            />
          </li>
        ))}
      </ol>
      <Pager offset={offset} next={data.next} />
    </section>
  );
}

function Row({ listing }: { listing: Listing }) {
  const [, tone] = headline(listing);
  return (
    <a href={sessionLink(listing.session)} data-row>
      <div className="standing">
        <Headline listing={listing} />
        <span className="suspicion" title="Suspicion">
          <Meter share={listing.suspicion} tone={tone} /> {percent(listing.suspicion)}
        </span>
      </div>
      <div>
        <h2>{listing.title}</h2>
        <p className="verdict">
          {listing.seal === "altered" && "The record was altered after it was sealed. "}
          <Prose>{listing.verdict}</Prose>
          {listing.unchecked > 0 &&
            !listing.severity &&
            ` ${counted(listing.unchecked, "thing")} could not be checked.`}
        </p>
        <Facts listing={listing} />
      </div>
    </a>
  );
}

function Groups({ facets, chosen }: { facets: Facets; chosen?: string }) {
  const [all, setAll] = useState(false);
  // A group's `failed` counts its HIGH findings.
  const groups = facets.groups.toSorted((a, b) => Math.sign(b.failed) - Math.sign(a.failed));
  return (
    <aside className="groups" aria-label="Like failures">
      <header className="heading">
        <h2>Like failures</h2>
        <span className="muted">sessions</span>
      </header>
      {groups.length === 0 && <p className="muted">These sessions have no findings.</p>}
      {groups.slice(0, all ? undefined : MOST_GROUPS).map(({ key, sessions, failed }) => {
        const [type = "", ...wording] = key.split(" ");
        return (
          <a
            key={key}
            href={here({ failure: key === chosen ? null : key, offset: null })}
            aria-current={key === chosen}
            title={facets.catalogue[type]}
            className={classes(failed ? "bad" : "quiet")}
          >
            <Icon name={failed ? "bad" : "flag"} />
            <span>
              {phrase(type)} <small>{wording.join(" ")}</small>
            </span>
            <b>{whole(sessions)}</b>
          </a>
        );
      })}
      {!all && groups.length > MOST_GROUPS && (
        <button className="bare" onClick={() => setAll(true)}>
          {groups.length - MOST_GROUPS} more
        </button>
      )}
    </aside>
  );
}
