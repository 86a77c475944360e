import { useContext, useEffect, useMemo, useRef } from "react";
import { Edition, hasToken, isSignedOut, plain, Server, signIn, signOut, useLoaded, useNews } from "./api";
import { Compare } from "./Compare";
import { chosenFilters } from "./Filters";
import { Fleet } from "./fleet/Fleet";
import { counted, phrase } from "./format";
import { Icon } from "./Icon";
import { useKeys } from "./keys";
import { Badge, Empty } from "./parts";
import { go, link, type Route, useRoute } from "./route";
import { SessionView } from "./session/SessionView";
import type { Setup } from "./types";
import { Triage } from "./triage/Triage";

const VIEWS = ["triage", "fleet", "compare"];

const SHORTCUTS = {
  "/": "Search",
  "1 2 3": "Triage, fleet, compare",
  "j k": "Next or previous session, or step",
  Enter: "Open it",
  "n p": "Next or previous flagged step",
  r: "Go to the root cause",
  "o t c l": "Overview, transcript, changes, timeline",
  Space: "Play or pause",
  d: "Dark or light",
  "?": "These keys",
};

export function App() {
  const route = useRoute();
  const { data: news, error } = useNews();
  const help = useRef<HTMLDialogElement>(null);
  const showHelp = () => help.current?.showModal();
  const setup = useLoaded<Setup>(news ? "setup" : null, plain, !error).data;
  // From a session, the way back is to the list as it was left.
  const list = useRef<Route>({ view: "triage", id: "", params: {} });
  if (route.view === "triage" || route.view === "fleet") list.current = route;
  const viewLink = (view: string) => {
    if (view === "compare") return link(view);
    const { params } = list.current;
    return link(view, view === list.current.view && view !== route.view && !params.q ? params : chosenFilters(params));
  };
  useKeys({
    ...Object.fromEntries(VIEWS.map((view, place) => [place + 1, () => go(viewLink(view))])),
    d: switchTheme,
    "?": showHelp,
  });
  const empty = news?.position === 0;
  const view = useMemo(() => <View route={route} empty={empty} />, [route, empty]); // Or each poll would draw it again.
  if (isSignedOut(error)) return <SignIn />;
  return (
    <Edition value={`${news?.position} ${news?.revision} ${!error}`}>
      <header className="bar">
        <a className="brand" href={link("triage")}>
          <img src="/static/icon.svg" alt="" />
          <span>Tachograph</span>
        </a>
        <nav className="tabs" aria-label="Views">
          {VIEWS.map((view) => (
            <a key={view} href={viewLink(view)} aria-current={route.view === view && "page"}>
              {phrase(view)}
            </a>
          ))}
        </nav>
        <span role="status">
          {error && <Badge tone="warn">No answer from the server</Badge>}
          {!error && news && news.indexing > 1 && (
            <Badge tone="plain">{counted(news.indexing, "session")} still to index</Badge>
          )}
        </span>
        <SearchBox route={route} />
        <button className="bare" onClick={switchTheme} aria-label="Switch between dark and light" title="Dark or light">
          <Icon name="theme" />
        </button>
        <button className="bare" onClick={showHelp} aria-label="Keyboard shortcuts" title="Keyboard shortcuts">
          <Icon name="question" />
        </button>
        {setup && !setup.local && (
          <button className="bare" onClick={signOut}>
            Sign out
          </button>
        )}
      </header>
      <Server value={setup}>{news && view}</Server>
      <dialog ref={help} onClick={() => help.current?.close()} aria-label="Keyboard shortcuts">
        <h2>Keyboard</h2>
        <dl className="pairs">
          {Object.entries(SHORTCUTS).map(([keys, meaning]) => (
            <div key={keys}>
              <dt>
                {keys.split(" ").map((key) => (
                  <kbd key={key}>{key}</kbd>
                ))}
              </dt>
              <dd>{meaning}</dd>
            </div>
          ))}
        </dl>
      </dialog>
    </Edition>
  );
}

function View({ route: { view, id, params }, empty }: { route: Route; empty: boolean }) {
  if (empty) return <Welcome />;
  if (view === "session") return <SessionView key={id} id={id} params={params} />;
  if (view === "fleet") return <Fleet params={params} />;
  if (view === "compare") return <Compare params={params} />;
  return <Triage params={params} />;
}

function SearchBox({ route }: { route: Route }) {
  const box = useRef<HTMLInputElement>(null);
  const searched = route.params.q ?? "";
  useEffect(() => void (box.current && (box.current.value = searched)), [searched]);
  useKeys({ "/": () => box.current?.select() });
  return (
    <label className="search">
      <Icon name="search" />
      <input
        ref={box}
        type="search"
        aria-label="Search every session"
        placeholder="Search every session"
        onKeyDown={({ key, currentTarget: input }) => {
          if (key === "Enter") go(link("triage", { ...chosenFilters(route.params), q: input.value.trim() }));
          if (key === "Enter" || key === "Escape") input.blur();
        }}
      />
      <kbd>/</kbd>
    </label>
  );
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem("theme", (dataset.theme = dark ? "light" : "dark"));
}

function SignIn() {
  function submit(form: FormData) {
    signIn(String(form.get("token")));
    location.reload();
  }
  return (
    <main className="page">
      <Empty title="This console needs its token">
        <p>
          Enter a token that may read. For a team's server, <code>tachograph token</code> makes one. On your own
          machine, open the link that <code>tachograph dashboard</code> printed last.
        </p>
        {hasToken() && (
          <p role="alert">
            The token that this browser has was refused: it is wrong, has ended, or may only send.{" "}
            <button className="link" onClick={signOut}>
              Forget it
            </button>
          </p>
        )}
        <form
          className="row"
          onSubmit={(event) => {
            event.preventDefault();
            submit(new FormData(event.currentTarget));
          }}
        >
          <input name="token" type="password" aria-label="Token" placeholder="Token" autoFocus required />
          <button className="primary">Sign in</button>
        </form>
      </Empty>
    </main>
  );
}

function Welcome() {
  const setup = useContext(Server);
  if (!setup) return null;
  const endpoint = `export OTEL_EXPORTER_OTLP_ENDPOINT=${location.origin}`;
  const ways = setup.local
    ? {
        "See a few sample incidents": `tachograph demo${setup.option}`,
        "Import the logs of the coding agents on this machine": `tachograph ingest${setup.option}`,
        "Record a Python agent, unchanged": `tachograph run${setup.option} -- python agent.py`,
        "Send OpenTelemetry traces from any language": endpoint,
      }
    : {
        "On the server, make a token that may send": "tachograph token add NAME --send",
        "On each machine, send its sessions with that token": `tachograph push ${location.origin}`,
        "Or send OpenTelemetry traces": `${endpoint} OTEL_EXPORTER_OTLP_HEADERS="Authorization=Bearer%20TOKEN"`,
      };
  return (
    <main className="page">
      <Empty title="Nothing is recorded yet">
        <p>Type one of these in a terminal. Sessions appear here as they arrive.</p>
        <dl className="ways">
          {Object.entries(ways).map(([purpose, command]) => (
            <div key={command}>
              <dt>{purpose}</dt>
              <dd>{command}</dd>
            </div>
          ))}
        </dl>
      </Empty>
    </main>
  );
}
