import { type ReactNode, useState } from "react";
import { useApi } from "../api";
import { apiFilters, chosenFilters, Filters } from "../Filters";
import { compact, counted, dollars, duration, percent, phrase, sum, UNKNOWN, whole, ZONE } from "../format";
import { Empty, Meter, useTitle, Waiting } from "../parts";
import { here, link, type Params, query } from "../route";
import type { Facets, Figures, Total } from "../types";
import { Chart } from "./Chart";

type Figure = Exclude<keyof Total, "key" | "dimension">;
type Payer = (typeof PAYERS)[number];

const PAYERS = ["model", "agent", "project", "tool"] as const;
const FIRST_ROWS = 8;

const total = (rows: Total[], figure: Figure) => sum(rows.map((row) => row[figure]));
const mean = ({ seconds, timed }: Pick<Total, "seconds" | "timed">) => (seconds === null ? null : seconds / timed);

export function Fleet({ params }: { params: Record<string, string> }) {
  const facets = useApi<Facets>("facets").data;
  const { data, error } = useApi<Figures>(`fleet${query({ ...apiFilters(params), zone: ZONE })}`);
  const sessions = (changes: Params) => link("triage", { ...chosenFilters(params), ...changes });
  useTitle("Fleet");
  return (
    <main className="page fleet">
      <Filters params={params} facets={facets} />
      {!data ? (
        <Waiting error={error} />
      ) : data.series.length === 0 ? (
        <Empty title="No session fits these filters" />
      ) : (
        <>
          <Tiles figures={data} sessions={sessions} />
          <Charts figures={data} />
          <Costs figures={data} payer={PAYERS.find((payer) => payer === params.by) ?? "model"} sessions={sessions} />
          <Panels by={data.by} sessions={sessions} />
        </>
      )}
    </main>
  );
}

type Props = { figures: Figures; sessions: (changes: Params) => string };

function Tiles({ figures: { series, by }, sessions }: Props) {
  const of = (key: string, figure: Figure) =>
    total(
      [...series, ...by.gravest].filter((row) => row.key === key),
      figure,
    );
  const gravest = (key: string) => by.gravest.find((row) => row.key === key)?.sessions ?? 0;
  const unpriced = of("model_calls", "unpriced") ?? 0;
  const [input, output] = [of("model_calls", "input_tokens"), of("model_calls", "output_tokens")];
  const timed = of("model_calls", "timed") ?? 0;
  return (
    <div className="tiles">
      <Tile
        name="Need a look now"
        value={whole(gravest("HIGH"))}
        href={sessions({ severity: "HIGH" })}
        alarming={gravest("HIGH") > 0}
      >
        and {whole(gravest("MEDIUM"))} with a medium finding
      </Tile>
      <Tile name="Sessions" value={whole(of("sessions", "count") ?? 0)} href={sessions({})}>
        {counted(total(by.format, "count") ?? 0, "event")}
      </Tile>
      <Tile name="Spend" value={dollars(of("model_calls", "cost_usd"), unpriced > 0)}>
        {unpriced ? `${counted(unpriced, "call")} unpriced` : "at list prices"}
      </Tile>
      <Tile name="Tokens" value={compact(sum([input, output]))}>
        {compact(input)} in, {compact(output)} out
      </Tile>
      <Tile name="Tool calls" value={whole(of("tool_calls", "count") ?? 0)}>
        {whole(of("tool_calls", "failed") ?? 0)} failed
      </Tile>
      <Tile name="Model latency" value={duration(mean({ seconds: of("model_calls", "seconds"), timed }))}>
        mean of {counted(timed, "timed call")}
      </Tile>
    </div>
  );
}

function Tile(props: { name: string; value: string; href?: string; alarming?: boolean; children: ReactNode }) {
  return (
    <a className={`card tile ${props.alarming ? "bad" : ""}`} href={props.href}>
      <h2>{props.name}</h2>
      <b>{props.value}</b>
      <span className="muted">{props.children}</span>
    </a>
  );
}

function Charts({ figures: { series, period, starts } }: { figures: Figures }) {
  const line = (name: string, colour: string, key: string, value: Figure | typeof mean) => {
    const rows = new Map(series.filter((row) => row.key === key).map((row) => [row.time, row]));
    const read = (row?: Total) => (!row ? null : typeof value === "string" ? row[value] : value(row));
    return { name, colour, values: starts.map((start) => read(rows.get(start))) };
  };
  const undated = series.find(({ key, time }) => key === "sessions" && !time)?.count;
  const axis = { starts, period };
  return (
    <>
      <div className="panels">
        <Chart
          {...axis}
          title="Findings"
          format={compact}
          none="No dated findings."
          series={[
            line("high", "bad", "HIGH", "count"),
            line("medium", "warn striped", "MEDIUM", "count"),
            line("low", "quiet faint", "LOW", "count"),
          ]}
        />
        <Chart
          {...axis}
          title="Spend"
          format={dollars}
          none="No dated call could be priced."
          series={[line("list prices", "plain", "model_calls", "cost_usd")]}
        />
        <Chart
          {...axis}
          title="Tokens"
          format={compact}
          none="No dated usage."
          series={[
            line("input", "plain", "model_calls", "input_tokens"),
            line("output", "is-model striped", "model_calls", "output_tokens"),
          ]}
        />
        <Chart
          {...axis}
          title="Volume"
          format={compact}
          none="No dated calls."
          series={[
            line("tool calls", "is-tool", "tool_calls", "count"),
            line("model calls", "is-model striped", "model_calls", "count"),
          ]}
        />
        <Chart
          {...axis}
          title="Model latency"
          format={duration}
          none="No model call was timed."
          series={[line("mean", "is-model", "model_calls", mean)]}
        />
        <Chart
          {...axis}
          title="Tool latency"
          format={duration}
          none="No tool call was timed."
          series={[line("mean", "is-tool", "tool_calls", mean)]}
        />
      </div>
      <p className="muted">
        Each bar covers {duration(period)}, in the time zone {ZONE}.
        {undated && ` The charts leave out ${counted(undated, "session")} whose logs hold no times.`}
      </p>
    </>
  );
}

function Costs({ figures, payer, sessions }: Props & { payer: Payer }) {
  const [all, setAll] = useState(false);
  const rows = figures.by[payer].toSorted((a, b) => (b.cost_usd ?? -1) - (a.cost_usd ?? -1) || b.count - a.count);
  return (
    <section className="card">
      <header className="heading">
        <h2>Cost by {payer}</h2>
        {payer === "tool" && (
          <span className="muted">A tool bears the cost of the model responses that called it.</span>
        )}
        <nav className="segments" aria-label="Cost by">
          {PAYERS.map((one) => (
            <a key={one} href={here({ by: one })} aria-current={one === payer}>
              {phrase(one)}
            </a>
          ))}
        </nav>
      </header>
      <table>
        <thead>
          <tr>
            {[phrase(payer), "", "Cost", "Sessions", "Calls", "Failed", "Input", "Output", "Mean time"].map((name) => (
              <th key={name}>{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, all ? undefined : FIRST_ROWS).map((row) => (
            <tr key={row.key}>
              <td className="clip" title={row.key}>
                <a href={payer === "tool" || row.key.startsWith(UNKNOWN) ? undefined : sessions({ [payer]: row.key })}>
                  {row.key}
                </a>
              </td>
              <td>
                <Meter share={(row.cost_usd ?? 0) / (rows[0]?.cost_usd ?? 0)} />
              </td>
              {[
                dollars(row.cost_usd, row.unpriced > 0),
                ...[row.sessions, row.count, row.failed].map(whole),
                ...[row.input_tokens, row.output_tokens].map(compact),
                duration(mean(row)),
              ].map((text, column) => (
                <td key={column} className={text === UNKNOWN ? "muted" : undefined}>
                  {text}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {!all && rows.length > FIRST_ROWS && (
        <button className="link" onClick={() => setAll(true)}>
          Show {rows.length - FIRST_ROWS} more
        </button>
      )}
    </section>
  );
}

function Panels({ by, sessions }: { by: Figures["by"]; sessions: Props["sessions"] }) {
  const known = (rows: Total[], unknown: number) => percent(1 - unknown / (total(rows, "count") || 1));
  const unclassified = by.effect.find(({ key }) => key === UNKNOWN)?.count ?? 0;
  return (
    <div className="panels">
      <Panel title="Findings by type" rows={by.finding} none="No findings." href={(finding) => sessions({ finding })} />
      <Panel
        title="Classification coverage"
        rows={by.effect}
        none="No tool calls."
        note={`${known(by.effect, unclassified)} of tool calls have a known effect`}
      />
      <Panel
        title="Mapping coverage"
        rows={by.format.toSorted((a, b) => b.failed - a.failed || b.count - a.count)}
        none="No events."
        note={`${known(by.format, total(by.format, "failed") ?? 0)} of events were understood`}
        href={(format) => sessions({ format })}
        coverage
      />
      <Panel
        title="Gate and guardrail decisions"
        rows={by.gate}
        none="No decision is recorded. “tachograph init” installs the gate."
      />
      <Panel
        title="Tainted data"
        rows={by.taint}
        none="No call was seen to touch secret, personal or untrusted data."
      />
      <Panel
        title="Drift and budgets"
        rows={[...by.drift, ...by.budget]}
        none="No drift and no spent budget is recorded."
      />
    </div>
  );
}

interface PanelProps {
  title: string;
  rows: Total[];
  none: string;
  note?: string;
  href?: (key: string) => string;
  /** Show the share of each row that did not fail, instead of its count. */
  coverage?: boolean;
}

function Panel({ title, rows, none, note, href, coverage }: PanelProps) {
  const most = Math.max(...rows.map(({ count }) => count));
  return (
    <section className="card panel">
      <h2>{title}</h2>
      <p className="muted">{rows.length ? note : none}</p>
      <div>
        {(coverage ? rows : rows.toSorted((a, b) => b.count - a.count)).map(({ key, count, failed, sessions }) => (
          <a key={key} href={href?.(key)} title={`${whole(count)} in ${counted(sessions, "session")}`}>
            <span className="clip">{coverage ? key : phrase(key)}</span>
            <Meter share={coverage ? 1 - failed / count : count / most} />
            <b>{coverage ? percent(1 - failed / (count || 1)) : whole(count)}</b>
          </a>
        ))}
      </div>
    </section>
  );
}
