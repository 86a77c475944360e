import { useContext, useEffect, useMemo, useState } from "react";
import { Edition, useLoaded } from "../api";
import { phrase } from "../format";
import { useKeys } from "../keys";
import { useTitle, Waiting } from "../parts";
import { go, here } from "../route";
import type { Step } from "../types";
import { Changes } from "./Changes";
import { Chapters } from "./Chapters";
import { Desk, type Dossier, loadDossier, rootOf } from "./dossier";
import { Inspector } from "./Inspector";
import { Overview } from "./Overview";
import { Player } from "./Player";
import { damageAt, familyOf } from "./steps";
import { Timeline } from "./Timeline";
import { Transcript } from "./Transcript";
import { Verdict } from "./Verdict";

const TABS = { o: "overview", t: "transcript", c: "changes", l: "timeline" };
const UNSPOKEN = ["model_request", "model_response", "tool_definitions"];
const SHORT_SESSION = 100;

/** A call and its result are kept or left out together. */
const ONLY: Record<string, (step: Step) => boolean> = {
  failures: ({ tone }) => tone === "bad" || tone === "warn",
  edits: ({ drawing }) => !!drawing?.edits,
  turns: ({ kind }) => kind === "user_message" || kind === "interrupt",
};

export function SessionView({ id, params }: { id: string; params: Record<string, string> }) {
  const { data, error } = useLoaded(id, loadDossier, useContext(Edition));
  useTitle(data?.listing.title);
  return data ? (
    <Session dossier={data} params={params} />
  ) : (
    <main className="page">
      <Waiting error={error} />
    </main>
  );
}

function Session({ dossier, params }: { dossier: Dossier; params: Record<string, string> }) {
  const { listing, steps, byId, flags, analysis, changes } = dossier;
  // A finding that arrives while someone is reading must not change the tab under them.
  const isLong = listing.events > SHORT_SESSION && listing.status !== "running";
  const [usual] = useState(isLong || (listing.severity && listing.severity !== "LOW") ? "overview" : "transcript");
  const [wasLive, setWasLive] = useState(false);
  if (listing.status === "running" && !wasLive) setWasLive(true);
  const tab = Object.values(TABS).find((name) => name === params.tab) ?? usual;
  const root = rootOf(dossier)?.event;
  // While it plays, the place is kept here. It goes into the address when it stops.
  const [played, setPlayed] = useState<string>();
  useEffect(() => setPlayed(undefined), [params.event]);
  const selected = byId.get(played ?? params.event ?? (tab === "overview" && root ? root : ""));

  const told = useMemo(() => {
    const tells = (step: Step) =>
      step.tone === "bad" ||
      step.tone === "warn" ||
      (familyOf(step) !== "other" && !UNSPOKEN.includes(step.kind) && (step.kind !== "reasoning" || !!step.text));
    const everything = tab === "timeline" ? (step: Step) => params.all || familyOf(step) !== "other" : () => false;
    const only = tab === "transcript" && Object.hasOwn(ONLY, params.only ?? "") ? ONLY[params.only ?? ""] : undefined;
    if (only) return new Set(steps.filter((step) => only(step) || only(byId.get(step.partner ?? "") ?? step)));
    const isMarked = (step: Step) => flags.has(step.id) || step.id === root || !!damageAt(analysis, step);
    return new Set(steps.filter((step) => tells(step) || everything(step) || isMarked(step)));
  }, [steps, byId, flags, root, analysis, tab, params.all, params.only]);
  const extra = selected && !told.has(selected) ? selected : undefined;
  const shown = useMemo(
    () => steps.filter((step) => told.has(step) || step === extra || step.id === extra?.partner),
    [steps, told, extra],
  );

  useKeys({
    ...Object.fromEntries(Object.entries(TABS).map(([key, name]) => [key, () => go(here({ tab: name }))])),
    r: () => root && go(here({ tab: "transcript", event: root })),
  });
  function play(id?: string) {
    if (id && !played && !["transcript", "timeline"].includes(tab)) go(here({ tab: "transcript" }));
    if (!id && played) go(here({ event: played }), { replace: true });
    if (id || played === params.event) setPlayed(id);
  }
  return (
    <Desk value={{ ...dossier, selected, playing: played !== undefined, wasLive, sought: params.mark }}>
      <main className="session">
        <div className="case">
          <Verdict />
          <nav className="tabs" aria-label="Session">
            {Object.values(TABS).map((name) => (
              <a key={name} href={here({ tab: name })} aria-current={tab === name && "page"}>
                {phrase(name)}
                {name === "changes" && !!changes?.files.length && (
                  <span className="muted">&nbsp;{changes.files.length}</span>
                )}
              </a>
            ))}
            {tab === "transcript" && (
              <span className="segments" role="group" aria-label="Show only">
                {["", ...Object.keys(ONLY)].map((only) => (
                  <a key={only} href={here({ only, event: null })} aria-current={only === (params.only ?? "")}>
                    {phrase(only === "turns" ? "user" : only || "all")}
                  </a>
                ))}
              </span>
            )}
            {tab === "timeline" && (
              <label>
                <input type="checkbox" checked={!!params.all} onChange={() => go(here({ all: params.all ? 0 : 1 }))} />
                Bookkeeping
              </label>
            )}
          </nav>
          {tab === "overview" ? (
            <Overview candidate={Number(params.cause ?? 0)} />
          ) : tab === "changes" ? (
            <Changes file={params.file} />
          ) : (
            <div className="reading">
              <Chapters />
              {tab === "transcript" ? <Transcript key={params.only} steps={shown} /> : <Timeline steps={shown} />}
            </div>
          )}
        </div>
        <Inspector />
        <Player steps={shown} play={play} />
      </main>
    </Desk>
  );
}
