// Steps run down the page in order. An edge between neighbours drops straight; a longer one takes a lane to the right.

import { classes } from "../parts";
import { here } from "../route";
import type { Edge, Step } from "../types";
import { useDesk } from "./dossier";
import { Kind, Marks } from "./steps";

const NODE = 36;
const PITCH = 59;
const LANE = 14;
const BEND = 8;
const STEM = 20;

const VERBS: Record<string, string> = {
  prompt: "prompted",
  context: "informed",
  result: "returned",
  report: "was followed by",
  retry: "was retried",
  delegation: "handed over",
  evidence: "led to",
};

/** A traced value comes in lower case, so it is spelt as the step that took it spells it, where that shows. */
export function edgeLabel({ relation, value }: Edge, target?: Step, limit = 60): string {
  if (!value) return VERBS[relation] ?? relation;
  const start = target?.summary.toLowerCase().indexOf(value) ?? -1;
  const spelt = (start >= 0 && target?.summary.slice(start, start + value.length)) || value;
  return `supplied “${spelt.length > limit ? `${spelt.slice(0, limit - 1)}…` : spelt}”`;
}

interface Placed {
  edge: Edge;
  from: number;
  to: number;
}

export function Graph({ edges, origin }: { edges: Edge[]; origin?: string }) {
  const { byId, selected } = useDesk();
  const ids = new Set([origin ?? "", ...edges.flatMap(({ source, target }) => [source, target])]);
  const nodes = [...ids].flatMap((id) => byId.get(id) ?? []).sort((a, b) => a.step - b.step);
  const several = nodes.some(({ actor }) => actor && actor !== nodes.at(-1)?.actor);
  const rowOf = (id: string) => nodes.findIndex((node) => node.id === id);
  const placed = edges
    .map((edge) => ({ edge, from: rowOf(edge.source), to: rowOf(edge.target) }))
    .filter(({ from, to }) => from >= 0 && to > from)
    .filter((one, place, all) => all.findIndex(({ from, to }) => from === one.from && to === one.to) === place);
  const arcs = inLanes(placed.filter(({ from, to }) => to > from + 1));
  const reach = (Math.max(0, ...arcs.map(({ lane }) => lane)) + 2) * LANE;
  const height = Math.max(0, nodes.length * PITCH - (PITCH - NODE));
  const lit = ({ source, target }: Edge) => classes("edge", [source, target].includes(selected?.id ?? "") && "lit");
  return (
    <div className={classes("graph", arcs.length && "with-arcs")} style={{ height }}>
      <div>
        <svg height={height}>
          {placed
            .filter(({ from, to }) => to === from + 1)
            .map(({ edge, from, to }) => (
              <g key={from} className={lit(edge)}>
                <path d={`M${STEM} ${from * PITCH + NODE}V${to * PITCH - 1}m-4 -5l4 5l4 -5`} />
                <text x={STEM + 12} y={to * PITCH - 8}>
                  {edgeLabel(edge, nodes[to])}
                </text>
              </g>
            ))}
        </svg>
        {nodes.map((step, row) => (
          <a
            key={step.id}
            href={here({ event: step.id })}
            aria-current={step === selected}
            className={classes("line node", step.id === origin && "origin")}
            style={{ top: row * PITCH, height: NODE }}
          >
            <span className="number">{step.step}</span>
            <Kind step={step} />
            {several && step.actor && <span className="actor clip">{step.actor}</span>}
            <span className="clip">{step.summary}</span>
            <Marks id={step.id} />
          </a>
        ))}
      </div>
      <svg height={height}>
        {arcs.map(({ edge, from, to, lane }, place) => {
          const before = arcs.slice(0, place).filter((other) => other.to === to).length;
          const [start, end] = [from * PITCH + NODE - 6, to * PITCH + 8 + before * 13];
          const run = (lane + 2) * LANE - BEND;
          const bends = `q${BEND} 0 ${BEND} ${BEND}V${end - BEND}q0 ${BEND} -${BEND} ${BEND}`;
          return (
            <g key={place} className={lit(edge)}>
              <path d={`M0 ${start}h${run}${bends}H1m5 -4l-5 4l5 4`} />
              <text x={reach + 8} y={end + 2}>
                {nodes[from]?.step} {edgeLabel(edge, nodes[to], 16)}
              </text>
            </g>
          );
        })}
      </svg>
    </div>
  );
}

/** Short arcs take the inner lanes, so that they nest and seldom cross. Those from one step share a lane. */
function inLanes(arcs: Placed[]) {
  const done: (Placed & { lane: number })[] = [];
  for (const arc of arcs.toSorted((a, b) => a.to - a.from - (b.to - b.from))) {
    const crossed = done.filter(({ from, to }) => from !== arc.from && from < arc.to && arc.from < to);
    done.push({ ...arc, lane: Math.max(-1, ...crossed.map(({ lane }) => lane)) + 1 });
  }
  return done;
}
