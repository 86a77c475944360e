import { useState } from "react";
import { day, moment } from "../format";

export interface Series {
  name: string;
  /** The class that gives it its colour. */
  colour: string;
  /** One for each period. Null where nothing is known. */
  values: (number | null)[];
}

interface Props {
  title: string;
  starts: number[];
  period: number;
  series: Series[];
  format: (value: number) => string;
  /** What to say when no value is known. */
  none: string;
}

/** Stacked bars over time. Pointing at one reads out its values. */
export function Chart({ title, starts, period, series, format, none }: Props) {
  const [pointed, setPointed] = useState<number>();
  const totals = starts.map((_, bar) => series.reduce((total, { values }) => total + (values[bar] ?? 0), 0));
  const top = rounded(Math.max(0, ...totals));
  const when = (bar: number) => (period < 86400 ? moment : day)(starts[bar] ?? 0);
  const read = (value: number | null = null) => (value === null ? "–" : format(value));
  const reading = (bar: number) => series.map(({ name, values }) => `${name} ${read(values[bar])}`).join(", ");
  return (
    <figure className="card chart">
      <figcaption>
        <h2>{title}</h2>
        {series.map(({ name, colour, values }) => (
          <span key={name} className={`legend ${colour}`}>
            {name} {pointed !== undefined && <b>{read(values[pointed])}</b>}
          </span>
        ))}
      </figcaption>
      {top === 0 ? (
        <p className="muted">{none}</p>
      ) : (
        <>
          <div className="scale" aria-hidden>
            <span>{format(top)}</span>
            <span>{format(top / 2)}</span>
            <span>0</span>
          </div>
          <div className="bars" onPointerLeave={() => setPointed(undefined)}>
            {starts.map((start, bar) => (
              <div
                key={start}
                role="img"
                aria-label={`${when(bar)}: ${reading(bar)}`}
                onPointerEnter={() => setPointed(bar)}
              >
                {series.map(({ name, colour, values }) =>
                  values[bar] ? (
                    <span key={name} className={colour} style={{ height: `${(values[bar] / top) * 100}%` }} />
                  ) : null,
                )}
              </div>
            ))}
          </div>
          <div className="dates">
            {pointed === undefined ? (
              [...new Set([0, starts.length - 1])].map((bar) => <span key={bar}>{when(bar)}</span>)
            ) : (
              <b>{when(pointed)}</b>
            )}
          </div>
        </>
      )}
    </figure>
  );
}

/** The next round number whose half is round too. */
function rounded(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(value || 1));
  return Math.ceil(value / (2 * unit)) * 2 * unit;
}
