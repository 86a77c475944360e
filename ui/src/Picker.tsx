import { useState } from "react";
import { useApi } from "./api";
import { moment } from "./format";
import { projectOf } from "./parts";
import { query } from "./route";
import type { Listing, Listings } from "./types";

const MOST = 100;

/** Sessions with one title differ by their time, project, branch and name. */
const described = (listing: Listing) =>
  [
    listing.started && moment(listing.started),
    listing.title,
    projectOf(listing),
    listing.labels.branch[0],
    listing.name.slice(0, 24),
  ]
    .filter(Boolean)
    .join(" · ");

/** Chooses any stored session: the newest, or those whose title, name or id holds the words typed. */
export function Picker({ label, chosen, choose }: { label: string; chosen?: Listing; choose: (id: string) => void }) {
  const [named, setNamed] = useState("");
  const { data } = useApi<Listings>(`traces${query({ order: "newest", limit: MOST, named })}`);
  const others = data?.traces.filter(({ session }) => session !== chosen?.session) ?? [];
  return (
    <>
      <select aria-label={label} value={chosen?.session ?? ""} onChange={(event) => choose(event.target.value)}>
        <option value="">{named && data ? `${data.total} found` : label}…</option>
        {[chosen ?? [], others].flat().map((listing) => (
          <option key={listing.session} value={listing.session}>
            {described(listing)}
          </option>
        ))}
        {data?.next && <option disabled>and {data.total - MOST} more: type a word to find one</option>}
      </select>
      <input
        type="search"
        aria-label={`Find for ${label.split(" ")[0]?.toLowerCase()}`}
        placeholder="Find by title or id"
        onChange={(event) => setNamed(event.target.value.trim())}
      />
    </>
  );
}
