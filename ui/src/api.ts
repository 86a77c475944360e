import { createContext, useContext, useEffect, useRef, useState } from "react";
import type { News, Setup } from "./types";

const POLL_MS = 1000;

export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

// Local storage belongs to one port. A cookie would be sent to every other server on this machine.
export const signIn = (token: string) => localStorage.setItem("token", token.replace(/[^!-~]/g, ""));

export const hasToken = () => !!localStorage.getItem("token");

export function signOut() {
  localStorage.removeItem("token");
  location.reload();
}

/** Moves the token out of the address, so that a copied link does not carry it. */
export async function takeToken() {
  const token = new URLSearchParams(location.search).get("token")?.replace(/[^!-~]/g, "");
  if (!token) return;
  history.replaceState(null, "", location.pathname + location.hash);
  // The link of an earlier launch must not sign out the other tabs.
  const works = async () => (await fetch("/api/status", { headers: { Authorization: `Bearer ${token}` } })).ok;
  if (!hasToken() || (await works())) signIn(token);
}

async function request(path: string, signal?: AbortSignal, more?: RequestInit): Promise<Response> {
  const headers = { Authorization: `Bearer ${localStorage.getItem("token") ?? ""}` };
  const response = await fetch(`/api/${path}`, { headers, signal, ...more });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw new Refusal(response.status, body.error ?? `the server answered ${response.status}`);
}

export const get = async <T>(path: string, signal?: AbortSignal): Promise<T> => (await request(path, signal)).json();

export const send = (method: string, path: string, body?: string) => request(path, undefined, { method, body });

export async function download(path: string, name: string) {
  const href = URL.createObjectURL(await (await request(path)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

export interface Answer<T> {
  data?: T;
  error?: Error;
}

/** Given what it answered last, a loader may publish several times: first what is quick to fetch, then the rest. */
export type Loader<T> = (key: string, signal: AbortSignal, publish: (data: T) => void, last?: T) => Promise<void>;

/** Changes whenever the store may have. */
export const Edition = createContext("");

export const Server = createContext<Setup | undefined>(undefined);

/** Loads when the key changes, and again after each new edition. One load runs at a time, so a slow one finishes. */
export function useLoaded<T>(key: string | null, load: Loader<T>, edition: unknown): Answer<T> & { stale: boolean } {
  const [answer, setAnswer] = useState<Answer<T> & { key?: string }>({});
  const reload = useRef(() => {});
  useEffect(() => void reload.current(), [edition]);
  useEffect(() => {
    if (key === null) return;
    const { signal, abort } = controller();
    let [wanted, busy] = [false, false];
    let data: T | undefined;
    const tell = (news: Answer<T>) => signal.aborted || setAnswer({ key, data: (data = news.data), error: news.error });
    reload.current = async () => {
      wanted = true;
      while (wanted && !busy && !signal.aborted) {
        [wanted, busy] = [false, true];
        await load(key, signal, (data) => tell({ data }), data).catch((error) => tell({ data, error }));
        busy = false;
      }
    };
    reload.current();
    return abort;
  }, [key, load]);
  return key === null ? { stale: false } : { ...answer, stale: answer.key !== key };
}

function controller() {
  const made = new AbortController();
  return { signal: made.signal, abort: () => made.abort() };
}

export const plain = async <T>(path: string, signal: AbortSignal, publish: (data: T) => void) =>
  publish(await get<T>(path, signal));

/** The last answer stays, marked as stale, until the next one is in. */
export const useApi = <T>(path: string | null) => useLoaded<T>(path, plain, useContext(Edition));

export function useNews(): Answer<News> {
  const [tick, setTick] = useState(0);
  const answer = useLoaded<News>("status", plain, tick);
  const refused = isSignedOut(answer.error);
  useEffect(() => {
    const timer = setInterval(() => refused || setTick((tick) => tick + 1), POLL_MS);
    return () => clearInterval(timer);
  }, [refused]);
  return answer;
}

export const isSignedOut = (error?: Error) => error instanceof Refusal && [401, 403].includes(error.status);
