// All of a view's state is in the address: #/view/id?name=value.

import { useMemo, useSyncExternalStore } from "react";

export type Params = Record<string, string | number | null | undefined>;

export interface Route {
  view: string;
  id: string;
  params: Record<string, string>;
}

export function query(params: Params): string {
  const given = Object.entries(params).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

export const link = (view: string, params: Params = {}, id = "") =>
  `#/${view}${id && "/" + encodeURIComponent(id)}${query(params)}`;

export const sessionLink = (id: string, params: Params = {}) => link("session", params, id);

function parse(hash: string): Route {
  const [, view = "", id = "", params] = /^#\/([^/?]*)\/?([^?]*)(.*)/.exec(hash) ?? [];
  const decoded = new URLSearchParams(`id=${id.replace(/[+&]/g, encodeURIComponent)}`).get("id") ?? ""; // Never throws.
  return { view: view || "triage", id: decoded, params: Object.fromEntries(new URLSearchParams(params)) };
}

/** The current view with some parameters changed. */
export function here(changes: Params): string {
  const { view, id, params } = parse(location.hash);
  return link(view, { ...params, ...changes }, id);
}

export function go(href: string, { replace = false } = {}) {
  if (replace) location.replace(href);
  else location.assign(href);
}

function subscribe(changed: () => void) {
  addEventListener("hashchange", changed);
  return () => removeEventListener("hashchange", changed);
}

export function useRoute(): Route {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  return useMemo(() => parse(hash), [hash]);
}
