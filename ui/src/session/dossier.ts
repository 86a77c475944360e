// All that the session view knows about one session, and how it is loaded.

import { createContext, useContext } from "react";
import { get, type Loader } from "../api";
import { query } from "../route";
import type { Analysis, Changes, Diagnosis, Finding, Listing, Listings, Step, Steps, Trace } from "../types";

const PAGE = 5000;

export interface Dossier {
  listing: Listing;
  diagnosis: Diagnosis;
  steps: Step[];
  byId: Map<string, Step>;
  /** The findings that show at each event, the gravest first. */
  flags: Map<string, Finding[]>;
  /** It comes last. A long session can be read before its claims are checked. */
  analysis?: Analysis;
  changes?: Changes;
}

function dossierOf(
  { trace: listing, diagnosis }: Trace,
  steps: Step[],
  analysis?: Analysis,
  changes?: Changes,
): Dossier {
  const flags = new Map<string, Finding[]>();
  for (const finding of diagnosis.findings) flags.set(finding.anchor, [...(flags.get(finding.anchor) ?? []), finding]);
  return { listing, diagnosis, steps, byId: new Map(steps.map((step) => [step.id, step])), flags, analysis, changes };
}

export const loadDossier: Loader<Dossier> = async (name, signal, publish, last) => {
  if (last?.analysis) {
    const [now] = (await get<Listings>(`traces${query({ session: last.listing.session })}`, signal)).traces;
    if (
      now?.version === last.listing.version &&
      now.status === last.listing.status &&
      now.verdict === last.listing.verdict
    )
      return;
  }
  const id = encodeURIComponent(name);
  const opening = last ? null : await get<Trace | null>(`opening/${id}`, signal);
  if (opening) publish(dossierOf(opening, opening.steps));
  const trace = await get<Trace>(`trace/${id}?limit=${PAGE}`, signal);
  let { steps, next } = trace;
  if (!last) publish(dossierOf(trace, steps));
  while (next !== null) {
    const page = await get<Steps>(`steps/${id}?offset=${next}&limit=${PAGE}`, signal);
    [steps, next] = [steps.concat(page.steps), page.next];
  }
  const changes = await get<Changes>(`changes/${id}`, signal);
  publish(dossierOf(trace, steps, last?.analysis, changes));
  publish(dossierOf(trace, steps, await get<Analysis>(`analysis/${id}`, signal), changes));
};

interface Desk extends Dossier {
  selected?: Step;
  playing: boolean;
  /** It has been running at some time since it was opened. */
  wasLive: boolean;
  /** The search that led here. */
  sought?: string;
}

export const Desk = createContext<Desk | null>(null);

export const useDesk = () => useContext(Desk) as Desk;

/** The step to be shown to a person as the cause, if the evidence warrants one. */
export const rootOf = ({ diagnosis: { root_cause: cause } }: Dossier) => (cause?.warranted ? cause : undefined);
