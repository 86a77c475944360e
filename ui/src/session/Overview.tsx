import { useState } from "react";
import { counted, phrase } from "../format";
import { Badge, Prose, TONES, Waiting } from "../parts";
import { here } from "../route";
import type { Finding } from "../types";
import { Brief } from "./Brief";
import { Dismiss } from "./Dismiss";
import { rootOf, useDesk } from "./dossier";
import { Graph } from "./Graph";
import { StepLink } from "./steps";
import { Seal } from "./Verdict";

const FINDINGS_AT_A_TIME = 20;
const MOST_EVIDENCE = 6;

export function Overview({ candidate }: { candidate: number }) {
  const desk = useDesk();
  const { diagnosis, analysis, changes } = desk;
  const { findings, dismissed, unchecked } = diagnosis;
  const isCoding = !!changes && changes.files.length + changes.checks.length + changes.commits.length > 0;
  const causes = <Causes candidate={candidate} />;
  const [shown, setShown] = useState(FINDINGS_AT_A_TIME);
  if (!changes) return <Waiting />; // They decide what comes first, and the page should not jump.
  return (
    <div className="overview">
      {isCoding ? <Brief /> : causes}
      <section aria-label="Findings">
        <h2>{findings.length ? counted(findings.length, "finding") : "No findings"}</h2>
        {findings.slice(0, shown).map((finding) => (
          <FindingCard key={finding.id} finding={finding} />
        ))}
        {shown < findings.length && <button onClick={() => setShown(shown + FINDINGS_AT_A_TIME)}>Show more</button>}
        {dismissed.length > 0 && <h2>{dismissed.length} dismissed</h2>}
        {dismissed.map((finding) => (
          <FindingCard key={finding.id} finding={finding} />
        ))}
      </section>
      {isCoding && rootOf(desk) && causes}
      <div className="columns" id="record">
        <section className="card">
          <h2>What was not checked</h2>
          {unchecked.length === 0 && <p className="muted">Every check could run.</p>}
          <ul>
            {unchecked.map((reason, place) => (
              <li key={place}>{reason}</li>
            ))}
          </ul>
        </section>
        <section className="card">
          <h2>
            The record <Seal />
          </h2>
          <p className="muted">{analysis?.seal.text}</p>
          <ul>
            {analysis?.seal.problems.map((problem) => (
              <li key={problem}>{problem}</li>
            ))}
          </ul>
        </section>
      </div>
    </div>
  );
}

function Causes({ candidate }: { candidate: number }) {
  const { diagnosis, analysis, byId, listing } = useDesk();
  const causes = diagnosis.root_cause?.warranted ? [diagnosis.root_cause, ...diagnosis.runners_up] : [];
  const cause = causes[candidate] ?? causes[0];
  return (
    <section aria-label="Causal graph">
      <header className="heading">
        <h2>{cause ? "From cause to harm" : "What led to the ending"}</h2>
        {causes.length > 1 && (
          <nav className="segments" aria-label="Candidate causes">
            {causes.map((one, place) => (
              <a key={one.event} href={here({ cause: place, event: one.event })} aria-current={one === cause}>
                {place ? "or step" : "Step"} {byId.get(one.event)?.step}
              </a>
            ))}
          </nav>
        )}
      </header>
      {!cause && <p className="muted">The evidence points to no cause of a fault.</p>}
      {cause && cause.explanation !== listing.verdict && (
        <p className="muted">
          <Prose>{cause.explanation}</Prose>
        </p>
      )}
      <Graph edges={cause?.chain ?? analysis?.ending ?? []} origin={cause?.event} />
    </section>
  );
}

function FindingCard({ finding }: { finding: Finding }) {
  const { events, severity } = finding;
  const more = events.length - MOST_EVIDENCE;
  return (
    <article className="card finding">
      <header className="row">
        <Badge tone={finding.dismissal === null ? TONES[severity] : "quiet"}>{phrase(severity)}</Badge>
        <h3>{phrase(finding.type)}</h3>
        <p className="facts">
          {finding.opinion_of && <span>the opinion of {finding.opinion_of}</span>}
          {finding.owasp && <span>OWASP {finding.owasp}</span>}
          <span>{finding.rule}</span>
          <span>{finding.id}</span>
        </p>
        <Dismiss finding={finding} />
      </header>
      <p>
        <Prose>{finding.description}</Prose>
      </p>
      {finding.dismissal !== null && <p className="muted">Dismissed: {finding.dismissal}</p>}
      <div>
        {(more > 0 ? events.toSpliced(MOST_EVIDENCE / 2, more) : events).map((id) => (
          <StepLink key={id} id={id} />
        ))}
        {more > 0 && <p className="muted">It rests on {counted(more, "more event")} between these.</p>}
      </div>
      {finding.fix && (
        <p className="muted">
          <b>What to do.</b> <Prose>{finding.fix}</Prose>
        </p>
      )}
    </article>
  );
}
