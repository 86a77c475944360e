import { useEffect, useMemo, useRef, useState } from "react";
import { clock, phrase, whole } from "../format";
import { Icon } from "../Icon";
import { useKeys } from "../keys";
import { classes, TONES } from "../parts";
import { go, here } from "../route";
import type { Step } from "../types";
import { rootOf, useDesk } from "./dossier";
import { familyOf } from "./steps";

const SPEEDS = [0.5, 1, 2, 4, 16];
const STEP_MS = 800;
const MOST_SLICES = 240;
const MOST_FLAGS = 80;

/** `play` moves the playback to a step, or stops it. */
export function Player({ steps, play }: { steps: Step[]; play: (id?: string) => void }) {
  const desk = useDesk();
  const { selected, playing, flags, diagnosis, listing } = desk;
  const [speed, setSpeed] = useState(1);
  const place = selected ? steps.indexOf(selected) : -1;
  const root = rootOf(desk)?.event;
  const flagged = useMemo(() => steps.filter(({ id }) => flags.has(id) || id === root), [steps, flags, root]);

  const advance = useRef(() => {});
  useEffect(() => void (advance.current = () => play(steps[place + 1]?.id)));
  // It lingers on a flagged step.
  const wait = (STEP_MS / speed) * (selected && flagged.includes(selected) ? 2.5 : 1);
  useEffect(() => {
    const timer = playing ? setTimeout(() => advance.current(), wait) : undefined;
    return () => clearTimeout(timer);
  }, [playing, place, wait]);

  const select = (step?: Step) => step && go(here({ event: step.id }), { replace: true });
  const resumes = location.hash.includes("event=") && place >= 0 && place < steps.length - 1;
  const toggle = () => play(playing ? undefined : steps[resumes ? place : 0]?.id);
  const at = selected?.step ?? 0;
  const keys = {
    " ": toggle,
    j: () => select(steps[place + 1]),
    k: () => select(steps[place - 1]),
    n: () => select(flagged.find(({ step }) => step > at) ?? flagged[0]),
    p: () => select(flagged.findLast(({ step }) => step < at) ?? flagged.at(-1)),
  };
  useKeys(keys);

  const along = (step: Step) => `${((steps.indexOf(step) + 0.5) / steps.length) * 100}%`;
  const pinned = new Set([root, ...diagnosis.findings.slice(0, MOST_FLAGS).map(({ anchor }) => anchor)]);
  return (
    <footer className={classes("player", playing && "playing")} aria-label="Playback">
      <button className="bare" onClick={keys.k} aria-label="Previous step">
        <Icon name="back" />
      </button>
      <button className="primary" onClick={toggle} aria-label={playing ? "Pause" : "Play"}>
        <Icon name={playing ? "pause" : "play"} />
      </button>
      <button className="bare" onClick={keys.j} aria-label="Next step">
        <Icon name="forward" />
      </button>
      <select aria-label="Speed" value={speed} onChange={(event) => setSpeed(Number(event.target.value))}>
        {SPEEDS.map((one) => (
          <option key={one} value={one}>
            {one}×
          </option>
        ))}
      </select>
      <div className="scrubber">
        <Ribbon steps={steps} />
        <input
          type="range"
          aria-label="Step"
          aria-valuetext={selected && `Step ${at}, ${selected.label}`}
          max={steps.length - 1}
          value={Math.max(0, place)}
          onChange={(event) => select(steps[Number(event.target.value)])}
        />
        {selected && <span className="needle" style={{ left: along(selected) }} />}
        {flagged
          .filter(({ id }) => pinned.has(id))
          .map((step) => {
            const finding = flags.get(step.id)?.[0];
            const tone = finding && step.id !== root ? TONES[finding.severity] : "bad";
            const label = `Step ${step.step}: ${finding && step.id !== root ? phrase(finding.type) : "root cause"}`;
            return (
              <a
                key={step.id}
                className={`pin ${tone}`}
                style={{ left: along(step) }}
                href={here({ event: step.id })}
                aria-label={label}
                title={label}
              >
                <Icon name={step.id === root ? "target" : tone} />
              </a>
            );
          })}
      </div>
      <output>
        <b>{selected ? `Step ${whole(at)} of ${whole(listing.events)}` : `${whole(listing.events)} steps`}</b>
        {selected?.time && clock(selected.time)}
      </output>
    </footer>
  );
}

/** The session from end to end. A slice of many steps shows a failure, or else a word from the user, if it has one. */
function Ribbon({ steps }: { steps: Step[] }) {
  return useMemo(() => {
    const count = Math.min(steps.length, MOST_SLICES);
    const edge = (slice: number) => Math.floor((slice * steps.length) / count);
    const slices = Array.from({ length: count }, (_, slice) => {
      const held = steps.slice(edge(slice), edge(slice + 1));
      const step =
        held.find(({ tone }) => tone === "bad") ?? held.find(({ kind }) => kind === "user_message") ?? held[0];
      return <span key={slice} className={step && (step.tone === "bad" ? "bad" : `is-${familyOf(step)}`)} />;
    });
    return <div className="ribbon">{slices}</div>;
  }, [steps]);
}
