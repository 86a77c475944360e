// How a step looks wherever it is shown.

import { phrase } from "../format";
import { Icon, type IconName } from "../Icon";
import { Badge, classes, TONES } from "../parts";
import { here } from "../route";
import type { Analysis, Risk, Step, Tone } from "../types";
import { rootOf, useDesk } from "./dossier";

const FAMILIES: Record<string, IconName> = {
  user_message: "user",
  interrupt: "user",
  reply: "reply",
  handoff: "reply",
  reasoning: "model",
  decision: "model",
  model_request: "model",
  model_response: "model",
  tool_call: "tool",
  tool_result: "result",
  system_prompt: "context",
  context: "context",
  tool_definitions: "context",
  guardrail: "shield",
  error: "bad",
  gap: "warn",
};

/** Names both a step's icon and its colour. */
export const familyOf = (step: Step) => FAMILIES[step.kind] ?? "other";

export const riskTone = ({ action }: Risk): Tone => (action === "allow" ? "quiet" : action === "deny" ? "bad" : "warn");

/** A summary without the tool's name, for where that is shown apart. */
export const gist = ({ name, summary }: Step) =>
  name && summary.startsWith(name) ? summary.slice(name.length).replace(/^: /, "") : summary;

export function Kind({ step }: { step: Step }) {
  const troubled = step.tone === "bad" || step.tone === "warn";
  return (
    <span className={classes("kind", troubled ? step.tone : `is-${familyOf(step)}`)}>
      <Icon name={step.tone === "bad" ? "cross" : familyOf(step)} />
      <span>{step.label === "ok" ? "Result" : phrase(step.label)}</span>
    </span>
  );
}

/** What the seal says is wrong at a step. */
export function damageAt(analysis: Analysis | undefined, { step }: Step) {
  if (analysis?.seal.altered.includes(step)) return "Altered";
  return analysis?.seal.missing_after.includes(step) ? "Something is missing after this" : undefined;
}

/** What the diagnosis says of a step. */
export function Marks({ id }: { id: string }) {
  const desk = useDesk();
  const findings = desk.flags.get(id) ?? [];
  const risk = desk.analysis?.risks[id];
  const step = desk.byId.get(id);
  const damage = step && damageAt(desk.analysis, step);
  return (
    <span className="marks">
      {damage && <Badge tone="bad">{damage}</Badge>}
      {rootOf(desk)?.event === id && (
        <Badge tone="bad" icon="target">
          Root cause
        </Badge>
      )}
      {findings
        .filter((finding, place) => findings.findIndex(({ type }) => type === finding.type) === place)
        .map(({ type, severity }) => (
          <Badge key={type} tone={TONES[severity]}>
            {phrase(type)}
          </Badge>
        ))}
      {risk && <Badge tone={riskTone(risk)}>Risk {risk.score}</Badge>}
    </span>
  );
}

/** A step in one line, which selects it. */
export function StepLink({ id, note }: { id: string; note?: string }) {
  const { byId, selected } = useDesk();
  const step = byId.get(id);
  return (
    step && (
      <a className="step-link" href={here({ event: id })} aria-current={selected?.id === id} title={step.summary}>
        <span className="number">{step.step}</span>
        <Kind step={step} />
        <span className="clip">{step.summary}</span>
        {note && <span className="note">{note}</span>}
      </a>
    )
  );
}

/** The classes of a row: selected, or not yet reached by the playback. */
export function useRowClasses(step: Step, ...others: (string | undefined)[]) {
  const { selected, playing } = useDesk();
  const chosen = selected && [step.id, ...others].includes(selected.id);
  return classes(chosen && "selected", playing && selected && step.step > selected.step && "ahead");
}
