import { useContext, useState } from "react";
import { send, Server } from "../api";
import type { Finding } from "../types";
import { useDesk } from "./dossier";

/** The page shows the change when the store next reports news. */
export function Dismiss({ finding }: { finding: Finding }) {
  const { session } = useDesk().listing;
  const [asking, setAsking] = useState(false);
  const [failure, setFailure] = useState("");
  const tell = (method: string, reason?: string) =>
    send(method, `dismissal/${finding.id}/${encodeURIComponent(session)}`, reason).then(
      () => setAsking(false),
      (error) => setFailure(error.message),
    );
  if (!useContext(Server)?.local) return null;
  if (finding.dismissal?.startsWith("its rule is muted")) return null;
  return (
    <form
      className="row"
      onSubmit={(event) => {
        event.preventDefault();
        if (finding.dismissal !== null) tell("DELETE");
        else if (asking) tell("PUT", String(new FormData(event.currentTarget).get("reason")));
        else setAsking(true);
      }}
    >
      {failure && <span role="alert">{failure}</span>}
      {asking && <input name="reason" aria-label="Reason" placeholder="Why? It is sealed with the record" autoFocus />}
      <button>{finding.dismissal === null ? "Dismiss" : "Restore"}</button>
    </form>
  );
}
