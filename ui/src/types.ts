// What the API answers. docs/api.md describes it.

export type Severity = "HIGH" | "MEDIUM" | "LOW";
export type Tone = "bad" | "warn" | "good" | "quiet" | "plain";
export type Status = "completed" | "failed" | "interrupted" | "running" | "unknown";
export type SealState = "intact" | "altered" | "unverified";

export interface News {
  position: number;
  revision: number;
  indexing: number;
}

export interface Spend {
  input_tokens: number | null;
  output_tokens: number | null;
  priced_usd: number | null;
  unpriced: string[];
}

export interface Listing {
  session: string;
  version: string;
  name: string;
  title: string;
  verdict: string;
  status: Status;
  severity: Severity | null;
  seal: SealState;
  erased: boolean;
  suspicion: number;
  started: number | null;
  ended: number | null;
  events: number;
  tool_calls: number;
  failed_tool_calls: number;
  unchecked: number;
  usage: Spend;
  labels: Record<"agent" | "model" | "finding" | "format" | "project", string[]>;
}

export interface Listings {
  traces: Listing[];
  total: number;
  next: number | null;
}

export interface Hits {
  hits: { session: string; title: string; event: string; kind: string; snippet: string[] }[];
  next: number | null;
}

export interface Measure {
  key: string;
  time: number;
  sessions: number;
  count: number;
  failed: number;
  input_tokens: number | null;
  output_tokens: number | null;
  cost_usd: number | null;
  unpriced: number;
  seconds: number | null;
  timed: number;
}

export interface Facets {
  values: Record<"agent" | "model" | "finding" | "gravest" | "status", Measure[]>;
  groups: Measure[];
  catalogue: Record<string, string>;
}

export type Payer = "model" | "agent" | "project" | "tool";

export interface Figures {
  period: number;
  series: Measure[];
  by: Record<Payer | "gravest" | "finding" | "format" | "effect" | "gate" | "taint" | "drift" | "budget", Measure[]>;
}

export interface Finding {
  type: string;
  severity: Severity;
  confidence: number;
  description: string;
  events: string[];
  anchor: string;
  fix: string;
  owasp: string | null;
  opinion_of: string | null;
}

export interface Edge {
  source: string;
  target: string;
  relation: string;
  value: string | null;
}

export interface Cause {
  event: string;
  agent: string | null;
  confidence: number;
  explanation: string;
  fix: string;
  chain: Edge[];
  warranted: boolean;
}

export interface Diagnosis {
  findings: Finding[];
  root_cause: Cause | null;
  runners_up: Cause[];
  unchecked: string[];
}

export interface Step {
  id: string;
  step: number;
  kind: string;
  label: string;
  summary: string;
  tone: Tone;
  time?: number;
  seconds?: number;
  actor?: string;
  depth?: number;
  name?: string;
  partner?: string;
  text?: string;
}

export interface Steps {
  steps: Step[];
  total: number;
  next: number | null;
}

export interface Trace extends Steps {
  trace: Listing;
  diagnosis: Diagnosis;
}

export interface Claim {
  text: string;
  start: number;
  end: number;
  verdict: "supported" | "contradicted" | "unverifiable";
  reason: string;
  fault: string | null;
  events: string[];
}

export interface Chapter {
  title: string;
  actor: string | null;
  phase: string | null;
  events: string[];
  failed: number;
  parts: Chapter[];
}

export interface Risk {
  score: number;
  action: string;
  reasons: string[];
  mitre: string[];
  labels: string[];
  classification: Record<string, unknown>;
}

export interface Analysis {
  seal: { state: SealState; text: string; problems: string[] };
  claims: Record<string, Claim[]>;
  risks: Record<string, Risk>;
  chapters: Chapter[];
  ending: Edge[];
}

export interface Inspection {
  step: Step;
  event: {
    id: string;
    sequence: number;
    recorded: number;
    supersedes: string | null;
    payload: Record<string, unknown>;
    origin: { route: string; file?: string; line?: number; position?: number };
  };
  causes: Edge[];
  effects: Edge[];
  call?: { arguments?: unknown; cwd?: string; reasoning?: string };
  result?: Record<string, unknown> | null;
  outcome?: { state: string; reason: string };
  risk?: Risk;
  messages?: unknown[];
  prompt_diff?: string[];
}

export interface Comparison {
  pairs: { a: Step | null; b: Step | null; same: boolean }[];
  total: number;
  differences: number;
  divergence: number | null;
  next: number | null;
}
