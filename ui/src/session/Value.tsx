// Recorded values, as text. A string keeps its line breaks, where JSON would hide them behind escapes.

import { useEffect, useRef, useState } from "react";
import { whole } from "../format";
import { useDesk } from "./dossier";

const AT_FIRST = 6000;

function written(value: unknown, indent = ""): string {
  if (typeof value === "string") return value.replaceAll("\n", `\n${indent}`) || '""';
  if (value === null || typeof value !== "object" || Object.keys(value).length === 0) return JSON.stringify(value);
  const lines = Object.entries(value).map(([name, member]) => {
    const text = written(member, `${indent}  `);
    if (Array.isArray(value)) return `- ${text}`;
    const below = text.includes("\n") || (member && typeof member === "object" && Object.keys(member).length > 0);
    return below ? `${name}:\n${indent}  ${text}` : `${name}: ${text}`;
  });
  return lines.join(`\n${indent}`);
}

/** The search's words as a phrase if the text has that, and otherwise each alone. */
function pattern(sought: string, text: string) {
  const words = sought.match(/[\p{L}\p{N}]+/gu) ?? [];
  const phrase = new RegExp(`(${words.join("[^\\p{L}\\p{N}]{1,20}")})`, "iu");
  if (words.length === 0) return undefined;
  return phrase.test(text) ? phrase : new RegExp(`(?<![a-z0-9])(${words.join("|")})`, "iu");
}

export function Value({ of }: { of: unknown }) {
  const text = written(of ?? null);
  const match = pattern(useDesk().sought ?? "", text);
  const [all, setAll] = useState(!!match && text.search(match) > AT_FIRST - 200);
  const shown = all ? text : text.slice(0, AT_FIRST);
  const box = useRef<HTMLPreElement>(null);
  useEffect(() => void box.current?.querySelector("mark")?.scrollIntoView({ block: "nearest" }), []);
  return (
    <pre ref={box} tabIndex={0}>
      {match ? shown.split(match).map((piece, place) => (place % 2 ? <mark key={place}>{piece}</mark> : piece)) : shown}
      {!all && text.length > AT_FIRST && (
        <button className="link" onClick={() => setAll(true)}>
          … show {whole(text.length - AT_FIRST)} more characters
        </button>
      )}
    </pre>
  );
}

/** A payload's main field, and then the rest of it. */
export function Fields({ of, first }: { of: Record<string, unknown>; first: string }) {
  const rest = Object.entries(of).filter(([name, value]) => value !== undefined && name !== "kind" && name !== first);
  const others = rest.length > 0 && <Value of={Object.fromEntries(rest)} />;
  if (of[first] === undefined) return others || <p className="muted">Nothing was recorded.</p>;
  return (
    <>
      <Value of={of[first]} />
      {others && (
        <details>
          <summary>More fields</summary>
          {others}
        </details>
      )}
    </>
  );
}
