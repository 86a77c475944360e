import { useState } from "react";
import { get, type Loader, useApi, useLoaded } from "./api";
import { counted, phrase } from "./format";
import { Icon, type IconName } from "./Icon";
import { useKeys } from "./keys";
import { Badge, classes, Empty, Facts, Headline, useTitle, Waiting } from "./parts";
import { Picker } from "./Picker";
import { go, here, query, sessionLink } from "./route";
import { Diff } from "./session/Diff";
import { Kind } from "./session/steps";
import type { Comparison, Listing, Step, Trace } from "./types";
import { Windowed } from "./Windowed";

const loadComparison: Loader<Comparison> = async (path, signal, publish) => {
  let all = await get<Comparison>(path, signal);
  while (all.next !== null) {
    const page = await get<Comparison>(`${path}&offset=${all.next}`, signal);
    all = { ...page, pairs: all.pairs.concat(page.pairs) };
  }
  publish(all);
};

function useListing(id?: string) {
  const { data, stale } = useApi<Trace>(id ? `trace/${encodeURIComponent(id)}?limit=1` : null);
  return stale ? undefined : data?.trace;
}

export function Compare({ params: { a, b } }: { params: Record<string, string> }) {
  const [first, second] = [useListing(a), useListing(b)];
  const path = a && b ? `compare${query({ a, b, limit: 5000 })}` : null;
  const { data, error, stale } = useLoaded(path, loadComparison, `${first?.version} ${second?.version}`);
  useTitle("Compare");
  return (
    <main className="compare">
      <div className="sides">
        <Side name="a" label="First session" listing={first} />
        <Side name="b" label="Second session" listing={second} />
      </div>
      {!a || !b ? (
        <Empty title="Choose two sessions">
          <p>Their steps are aligned, so that one inserted step is one difference. You can also tick two in triage.</p>
        </Empty>
      ) : data && !stale ? (
        <Alignment comparison={data} a={a} b={b} />
      ) : (
        <Waiting error={error} />
      )}
    </main>
  );
}

function Side({ name, label, listing }: { name: string; label: string; listing?: Listing }) {
  return (
    <section className="card">
      <div className="row">
        {listing && <Headline listing={listing} />}
        <Picker label={label} chosen={listing} choose={(id) => go(here({ [name]: id }))} />
      </div>
      {listing && (
        <>
          <p className="verdict">{listing.verdict}</p>
          <Facts listing={listing} />
          <span className="marks">
            {listing.labels.finding.map((type) => (
              <Badge key={type} tone="quiet" icon="flag">
                {phrase(type)}
              </Badge>
            ))}
          </span>
        </>
      )}
    </section>
  );
}

function Alignment({ comparison, a, b }: { comparison: Comparison; a: string; b: string }) {
  const { pairs, differences, divergence } = comparison;
  const [current, setCurrent] = useState(divergence ?? -1);
  const places = pairs.flatMap(({ same, follows }, place) => (same || follows ? [] : place));
  const keys = {
    n: () => setCurrent(places.find((place) => place > current) ?? divergence ?? -1),
    p: () => setCurrent(places.findLast((place) => place < current) ?? places.at(-1) ?? -1),
  };
  useKeys(keys);
  return (
    <>
      <header className="heading">
        <h1>
          {differences ? counted(differences, "difference") : "No difference"} in{" "}
          {counted(pairs.length, "aligned step")}
        </h1>
        {differences > 0 && (
          <span className="row">
            <button onClick={keys.p}>Previous</button>
            <button onClick={keys.n}>Next difference</button>
          </span>
        )}
      </header>
      <div className="card alignment">
        <Windowed label="Aligned steps" rows={pairs} rowHeight={38} current={current}>
          {(pair, place) => (
            <>
              {place === divergence && (
                <p className="divergence">
                  <Icon name="target" /> First divergence
                </p>
              )}
              <div className={classes("pair", !pair.same && "differs", place === current && "current")}>
                <Cell step={pair.a} other={pair.b} session={a} />
                <Sign name={pair.same ? "same" : !pair.a ? "added" : !pair.b ? "removed" : "different"} />
                <Cell step={pair.b} other={pair.a} session={b} />
              </div>
              {pair.parts.length > 0 && (
                <div className="parting">
                  <Diff lines={pair.parts.flat().map((line) => line.trimStart())} />
                </div>
              )}
            </>
          )}
        </Windowed>
      </div>
    </>
  );
}

function Sign({ name }: { name: IconName }) {
  return (
    <b role="img" aria-label={name} title={phrase(name)}>
      <Icon name={name} />
    </b>
  );
}

function Cell({ step, other, session }: { step: Step | null; other: Step | null; session: string }) {
  if (!step) return <span className="absent" />;
  const theirs = new Set(other?.summary.split(/\b/));
  const novel = (word: string) => other?.kind === step.kind && !theirs.has(word);
  return (
    <a className="line" href={sessionLink(session, { tab: "transcript", event: step.id })}>
      <span className="number">{step.step}</span>
      <Kind step={step} />
      <span>
        {step.summary.split(/\b/).map((word, place) => (novel(word) ? <mark key={place}>{word}</mark> : word))}
      </span>
    </a>
  );
}
