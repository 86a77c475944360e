// Figures in words. What is unknown is said to be so, and is never a zero.

import type { Spend } from "./types";

export const UNKNOWN = "unknown";

const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export const whole = (value: number) => value.toLocaleString("en");
export const compact = (value: number | null) => (value === null ? UNKNOWN : short.format(value));
export const percent = (share: number) => `${share < 1 ? Math.min(99, Math.round(share * 100)) : 100}%`;
export const counted = (count: number, noun: string) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

export function dollars(value: number | null, incomplete = false): string {
  if (value === null) return UNKNOWN;
  const digits = value >= 1000 || value === 0 ? 0 : value >= 0.01 ? 2 : 4;
  const figure = value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
  return `${incomplete ? "≥ " : ""}$${figure}`;
}

export const cost = (spend: Spend) =>
  spend.priced_usd === null ? "cost unknown" : dollars(spend.priced_usd, spend.unpriced.length > 0);

export function duration(seconds: number | null): string {
  if (seconds === null) return UNKNOWN;
  if (seconds < 1) return seconds > 0 && seconds < 0.001 ? "<1 ms" : `${Math.round(seconds * 1000)} ms`;
  if (seconds < 120) return `${Number(seconds.toFixed(seconds < 10 ? 1 : 0))} s`;
  if (seconds < 5400) return `${Number((seconds / 60).toFixed(seconds < 600 ? 1 : 0))} min`;
  return seconds < 172800 ? `${Number((seconds / 3600).toFixed(1))} h` : `${Math.round(seconds / 86400)} days`;
}

function dated(options: Intl.DateTimeFormatOptions) {
  const format = new Intl.DateTimeFormat(undefined, { hourCycle: "h23", ...options });
  return (time: number) => (Math.abs(time) < 8e12 ? format.format(time * 1000) : UNKNOWN);
}

export const moment = dated({ dateStyle: "medium", timeStyle: "short" });
export const clock = dated({ timeStyle: "medium" });
export const day = dated({ dateStyle: "medium" });
export const ZONE = new Intl.DateTimeFormat().resolvedOptions().timeZone;

/** `FALSE_SUCCESS` becomes `False success`. */
export const phrase = (name: string) => name.charAt(0).toUpperCase() + name.slice(1).toLowerCase().replaceAll("_", " ");

export function sum(values: (number | null)[]): number | null {
  const known = values.filter((value) => value !== null);
  return known.length ? known.reduce((total, value) => total + value) : null;
}
