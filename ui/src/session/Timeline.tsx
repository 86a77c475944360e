import { useMemo } from "react";
import { clock, duration } from "../format";
import { classes, Meter } from "../parts";
import { here } from "../route";
import type { Step } from "../types";
import { Windowed } from "../Windowed";
import { useDesk } from "./dossier";
import { familyOf, Kind, Marks, useRowClasses } from "./steps";

export function Timeline({ steps }: { steps: Step[] }) {
  const { selected, wasLive } = useDesk();
  const longest = useMemo(() => steps.reduce((most, { seconds = 0 }) => Math.max(most, seconds), 0), [steps]);
  const several = useMemo(() => steps.some(({ actor }) => actor !== steps[0]?.actor), [steps]);
  const current = selected ? steps.indexOf(selected) : -1;
  const follow = wasLive && !selected;
  return (
    <Windowed label="Timeline" rows={steps} rowHeight={29} current={current} follow={follow}>
      {(step) => <Row step={step} longest={longest} named={several} />}
    </Windowed>
  );
}

function Row({ step, longest, named }: { step: Step; longest: number; named: boolean }) {
  const seconds = step.kind === "tool_result" ? undefined : step.seconds;
  return (
    <a className={classes("line moment", `is-${familyOf(step)}`, useRowClasses(step))} href={here({ event: step.id })}>
      <span className="number">{step.step}</span>
      {step.time && <time>{clock(step.time)}</time>}
      {Array.from({ length: Math.min(step.depth ?? 0, 6) }, (_, level) => (
        <span key={level} className="rail" />
      ))}
      <Kind step={step} />
      {named && step.actor && (
        <span className="actor clip" title={step.actor}>
          {step.actor}
        </span>
      )}
      <span className="clip">{step.summary}</span>
      <Marks id={step.id} />
      {longest > 0 && (
        <span className="took">
          {seconds !== undefined && (
            <>
              {/* On a linear scale, one long wait would flatten every other bar. */}
              <Meter share={Math.sqrt(seconds / longest)} /> {duration(seconds)}
            </>
          )}
        </span>
      )}
    </a>
  );
}
