import type { ReactNode } from "react";
import { useApi } from "../api";
import { cost, counted, duration, moment, phrase } from "../format";
import { Badge, classes, Meter, Prose, TONES, Waiting } from "../parts";
import type { Inspection, Risk } from "../types";
import { Claims } from "./Claims";
import { Diff } from "./Diff";
import { useDesk } from "./dossier";
import { edgeLabel } from "./Graph";
import { Kind, riskTone, StepLink } from "./steps";
import { Fields, Value } from "./Value";

export function Inspector() {
  const { selected, listing } = useDesk();
  const path = selected && `event/${encodeURIComponent(selected.id)}/${encodeURIComponent(listing.session)}`;
  const { data, error, stale } = useApi<Inspection>(path ?? null);
  return (
    <aside className={classes("inspector", stale && "stale", !selected && "idle")} aria-label="Inspector">
      {data ? <Details key={data.event.id} {...data} /> : selected ? <Waiting error={error} /> : <About />}
    </aside>
  );
}

function About() {
  const { listing, analysis } = useDesk();
  const { session, name, labels, usage } = listing;
  const facts = {
    id: session,
    name: name === session ? null : name,
    format: labels.format[0],
    project: labels.project[0],
    branch: labels.branch,
    sender: analysis?.sender,
    user: labels.user,
    tags: labels.tag,
    version: labels.version,
    agents: labels.agent.join(", "),
    models: labels.model.join(", "),
    cost: cost(usage),
    input_tokens: usage.input_tokens?.toLocaleString("en") ?? "unknown",
    output_tokens: usage.output_tokens?.toLocaleString("en") ?? "unknown",
  };
  return (
    <>
      <Part title="This session">
        <Pairs of={facts} />
        {!!analysis?.metadata && <Value of={analysis.metadata} />}
      </Part>
      {!!analysis?.scores.length && (
        <Part title="Scores">
          {analysis.scores.map(({ name, value, reason, by }, place) => (
            <p key={place}>
              <b>{name}</b> {String(value)} <span className="muted">{[reason, by].filter(Boolean).join(" · ")}</span>
            </p>
          ))}
        </Part>
      )}
      {analysis?.resume && (
        <Part title="Resume it">
          <pre className="resume">{analysis.resume}</pre>
        </Part>
      )}
      <p className="muted">
        Select a step to inspect it. <kbd>j</kbd> and <kbd>k</kbd> move through the steps, <kbd>n</kbd> goes to the next
        flagged one, and <kbd>Space</kbd> plays the session.
      </p>
    </>
  );
}

function Details({ step, event, causes, effects, call, result, outcome, risk, messages, prompt_diff }: Inspection) {
  const { diagnosis, analysis } = useDesk();
  const findings = diagnosis.findings.filter(({ events }) => events.includes(event.id));
  const claims = analysis?.claims[event.id] ?? [];
  const { route, file, line, position } = event.origin;
  return (
    <>
      <header>
        <div className="row">
          <h2>Step {step.step}</h2>
          <Kind step={step} />
          <code className="clip">{step.name}</code>
        </div>
        <p className="facts">
          {step.actor && <span>{step.actor}</span>}
          {step.time && <span>{moment(step.time)}</span>}
          {step.seconds !== undefined && <span>took {duration(step.seconds)}</span>}
        </p>
      </header>
      {findings.slice(0, 3).map(({ type, severity, description, anchor }, place) => (
        <div key={place} className={`alarm ${TONES[severity]}`}>
          <b>{anchor === event.id ? phrase(type) : `Evidence of ${phrase(type).toLowerCase()}`}.</b>{" "}
          <Prose>{description}</Prose>
        </div>
      ))}
      {claims.length > 0 && (
        <Part title="Claims">
          <Claims claims={claims} />
        </Part>
      )}
      {prompt_diff && (
        <Part title="Change from the last prompt">
          <Diff lines={prompt_diff} />
        </Part>
      )}
      {call ? (
        <>
          <Part title="Arguments">
            <Value of={call.arguments} />
            <Pairs of={{ folder: call.cwd, reasoning: call.reasoning }} />
          </Part>
          <Part title={`Result: ${outcome?.state}`}>
            {outcome?.reason && <p className="muted">{outcome.reason}</p>}
            {result ? <Fields of={result} first="output" /> : <p className="muted">No result was recorded.</p>}
          </Part>
        </>
      ) : (
        <Part title="Content">
          <Fields
            of={{ ...event.payload, messages: undefined, layout: undefined, continues: undefined }}
            first="text"
          />
        </Part>
      )}
      {!!messages?.length && (
        <details>
          <summary>{counted(messages.length, "message")} sent</summary>
          <Value of={messages} />
        </details>
      )}
      {risk && <RiskPart risk={risk} />}
      {causes.length > 0 && (
        <Part title="Came from">
          {causes.map((edge, place) => (
            <StepLink key={place} id={edge.source} note={edge.value ? edgeLabel(edge, step) : undefined} />
          ))}
        </Part>
      )}
      {effects.length > 0 && (
        <Part title="Led to">
          {effects.map((edge, place) => (
            <StepLink key={place} id={edge.target} note={edge.value ? edgeLabel(edge, step) : undefined} />
          ))}
        </Part>
      )}
      <Part title="Origin">
        <Pairs
          of={{
            route,
            file,
            line,
            record: position,
            event: event.id,
            revises: event.supersedes,
            sealed: `${moment(event.recorded)}, as link ${event.sequence}`,
          }}
        />
      </Part>
    </>
  );
}

function RiskPart({ risk }: { risk: Risk }) {
  const tone = riskTone(risk);
  return (
    <Part title="Risk">
      <div className="row">
        <Badge tone={tone}>{risk.score} of 100</Badge>
        <Meter share={risk.score / 100} tone={tone} />
        <span className="muted">suggests: {risk.action}</span>
      </div>
      <ul>
        {risk.reasons.map((reason, place) => (
          <li key={place}>{reason}</li>
        ))}
      </ul>
      <Pairs of={{ ...risk.classification, data: risk.labels, technique: risk.mitre }} />
    </Part>
  );
}

function Part({ title, children }: { title: string; children: ReactNode }) {
  return (
    <section>
      <h3>{title}</h3>
      {children}
    </section>
  );
}

function Pairs({ of }: { of: Record<string, unknown> }) {
  const texts = Object.entries(of).map(([name, value]) => [name, [value].flat().join(", ")] as const);
  return (
    <dl className="pairs">
      {texts.map(
        ([name, text]) =>
          text && (
            <div key={name}>
              <dt>{phrase(name)}</dt>
              <dd>{text}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
