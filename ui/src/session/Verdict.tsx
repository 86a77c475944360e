import { useState } from "react";
import { download } from "../api";
import { counted, phrase } from "../format";
import { Icon } from "../Icon";
import { Badge, Facts, Headline, headline, Prose } from "../parts";
import { here, link } from "../route";
import { rootOf, useDesk } from "./dossier";
import { Kind } from "./steps";

const REPORTS = { html: "HTML", md: "Markdown", pdf: "PDF" };

/** Once the overview has been drawn. */
const showRecord = () => setTimeout(() => document.getElementById("record")?.scrollIntoView({ block: "nearest" }), 50);

export function Verdict() {
  const desk = useDesk();
  const { diagnosis, analysis, byId } = desk;
  const seal = analysis?.seal;
  const listing = { ...desk.listing, seal: seal?.state ?? desk.listing.seal };
  const cause = rootOf(desk);
  const start = cause && byId.get(cause.event);
  return (
    <header className={`summary ${headline(listing)[1]}`}>
      <div className="row">
        <Headline listing={listing} />
        <h1 title={listing.title}>{listing.title}</h1>
        <a className="button" href={link("compare", { a: listing.session })}>
          <Icon name="compare" /> Compare
        </a>
        <Download />
      </div>
      {seal?.state === "altered" && (
        <p className="alarm bad" role="alert">
          Do not rely on this record: {seal.problems[0]}.
        </p>
      )}
      <p className="verdict">
        <Prose>{listing.verdict}</Prose>
      </p>
      {cause && (
        <a className="root-cause" href={here({ tab: "transcript", event: cause.event })}>
          <b>
            <Icon name="target" /> Root cause{start && `: step ${start.step}`}
          </b>
          {start && <Kind step={start} />}
          <span className="clip">{start?.summary}</span>
          <Icon name="forward" />
        </a>
      )}
      <div className="row">
        <Facts listing={listing} brief={listing.labels.branch.length > 0} />
        <a className="row trust" href={here({ tab: "overview" })} onClick={showRecord}>
          {diagnosis.unchecked.length > 0 && (
            <Badge tone="quiet" icon="question">
              {counted(diagnosis.unchecked.length, "thing")} not checked
            </Badge>
          )}
          <Seal />
        </a>
      </div>
    </header>
  );
}

export function Seal() {
  const state = useDesk().analysis?.seal.state;
  if (!state) return <Badge tone="plain">Checking the seal…</Badge>;
  return (
    <Badge
      tone={state === "intact" ? "good" : state === "altered" ? "bad" : "warn"}
      icon={state === "intact" ? "sealed" : undefined}
    >
      {phrase(`seal ${state}`)}
    </Badge>
  );
}

function Download() {
  const { session, name } = useDesk().listing;
  const [failure, setFailure] = useState("");
  const save = (ending: string) =>
    download(`report/${encodeURIComponent(session)}?format=${ending}`, `tachograph-${name}.${ending}`).then(
      () => document.getElementById("reports")?.hidePopover(),
      (error) => setFailure(error.message),
    );
  return (
    <>
      <button popoverTarget="reports">
        <Icon name="download" /> Report
      </button>
      <div id="reports" className="menu" popover="auto">
        {Object.entries(REPORTS).map(([ending, label]) => (
          <button key={ending} className="bare" onClick={() => save(ending)}>
            {label}
          </button>
        ))}
        {failure && <p role="alert">{failure}</p>}
      </div>
    </>
  );
}
