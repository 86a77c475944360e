import { createRoot } from "react-dom/client";
import { takeToken } from "./api";
import { App } from "./App";
import "./styles/theme.css";
import "./styles/base.css";
import "./styles/frame.css";
import "./styles/triage.css";
import "./styles/graph.css";
import "./styles/player.css";
import "./styles/session.css";
import "./styles/steps.css";
import "./styles/coding.css";
import "./styles/fleet.css";
import "./styles/compare.css";

document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
takeToken().finally(() => createRoot(document.getElementById("root") as Element).render(<App />));
