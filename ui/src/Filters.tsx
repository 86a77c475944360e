import { useRef } from "react";
import { phrase } from "./format";
import { Icon } from "./Icon";
import { classes } from "./parts";
import { go, here, type Params } from "./route";
import type { Facets } from "./types";

const CHOICES = [
  "severity",
  "finding",
  "project",
  "agent",
  "model",
  "status",
  "branch",
  "user",
  "tag",
  "version",
] as const;
/** Many stores have no values for these. */
const OPTIONAL = ["project", "branch", "user", "tag", "version"];
const OUR_WORDS = ["severity", "finding", "status"];
const CHIPS = ["failure", "format", "file", "commit"];
const NAMES = [...CHOICES, ...CHIPS, "since", "until"];

export const chosenFilters = (params: Params): Params => Object.fromEntries(NAMES.map((name) => [name, params[name]]));

/** The days in the address are the reader's own, and the API is given their edges. */
export function apiFilters(params: Params): Params {
  const edge = (day: Params[string], time: string) => day && (new Date(`${day}T${time}`).toJSON() ?? day);
  return { ...chosenFilters(params), since: edge(params.since, "00:00"), until: edge(params.until, "24:00") };
}

export const narrowed = (changes: Params) => here({ ...changes, offset: null });

export function Filters({ params, facets }: { params: Record<string, string>; facets?: Facets }) {
  const change = (name: string, value: string) => go(narrowed({ [name]: value }));
  // Each digit of a year makes a date. However it is typed, it is one entry in the history.
  const isTyping = useRef(false);
  function changeDate(name: string, value: string) {
    if (value.startsWith("0")) return;
    go(narrowed({ [name]: value }), { replace: isTyping.current });
    isTyping.current = true;
  }
  return (
    <div className="filters" role="group" aria-label="Filters">
      {CHOICES.map((name) => {
        const value = params[name] ?? "";
        const known =
          name === "severity"
            ? ["HIGH", "MEDIUM", "LOW"]
            : facets?.values[name].map(({ key }) => key).filter((key) => key !== "unknown project");
        if (OPTIONAL.includes(name) && !value && !known?.length) return null;
        return (
          <select
            key={name}
            aria-label={phrase(name)}
            className={classes(value && "chosen")}
            value={value}
            onChange={(event) => change(name, event.target.value)}
          >
            <option value="">Any {name}</option>
            {[...new Set([...(known ?? []), value])].filter(Boolean).map((option) => (
              <option key={option} value={option}>
                {OUR_WORDS.includes(name) ? phrase(option) : option}
                {name === "severity" && option !== "HIGH" && " or graver"}
              </option>
            ))}
          </select>
        );
      })}
      {Object.entries({ since: "From", until: "to" }).map(([name, label]) => (
        <label key={name}>
          {label}
          <input
            type="date"
            className={classes(params[name] && "chosen")}
            // Leave a date alone while it is being typed, and empty it when the filter is cleared.
            ref={(input) => void (input && input !== document.activeElement && (input.value = params[name] ?? ""))}
            onChange={(event) => changeDate(name, event.target.value)}
            onBlur={() => (isTyping.current = false)}
          />
        </label>
      ))}
      {CHIPS.filter((name) => params[name]).map((name) => (
        <a key={name} className="button chosen" href={narrowed({ [name]: null })} title="Remove this filter">
          <span className="clip">{params[name]}</span> <Icon name="cross" />
        </a>
      ))}
      {NAMES.some((name) => params[name]) && (
        <a className="link" href={narrowed(chosenFilters({}))}>
          Clear
        </a>
      )}
    </div>
  );
}
