// Written by tools/console_types.py from the Python types. docs/api.md describes the API.

export type Tone = "bad" | "good" | "plain" | "quiet" | "warn";

export interface Setup {
  local: boolean;
  option: string;
}

export interface News {
  position: number;
  revision: number;
  indexing: number;
}

export interface Listings {
  traces: Array<Listing>;
  total: number;
  next: number | null;
}

export interface Listing {
  session: string;
  version: string;
  name: string;
  title: string;
  verdict: string;
  status: "completed" | "failed" | "interrupted" | "running" | "unknown";
  severity: Severity | null;
  seal: string;
  erased: boolean;
  suspicion: number;
  started: number | null;
  ended: number | null;
  events: number;
  tool_calls: number;
  failed_tool_calls: number;
  unchecked: number;
  usage: Spend;
  labels: Record<"agent" | "model" | "finding" | "failure" | "severity" | "status" | "format" | "project" | "file" | "branch" | "commit" | "user" | "tag" | "version", Array<string>>;
}

export type Severity = "LOW" | "MEDIUM" | "HIGH";

export interface Spend {
  input_tokens: number | null;
  output_tokens: number | null;
  cache_read_tokens: number | null;
  cache_write_tokens: number | null;
  cost_usd: number | null;
  priced_usd: number | null;
  unpriced: Array<string>;
}

export interface Hits {
  hits: Array<Hit>;
  total: number;
  next: number | null;
}

export interface Hit {
  session: string;
  title: string;
  event: string;
  kind: string;
  snippet: Array<string>;
  time: number | null;
  agent: string | null;
}

export interface Facets {
  values: Record<"agent" | "model" | "finding" | "gravest" | "status" | "project" | "branch" | "user" | "tag" | "version", Array<Total>>;
  groups: Array<Total>;
  catalogue: Record<string, string>;
}

export interface Total {
  dimension: string;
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

export interface Steps {
  steps: Array<Step>;
  total: number;
  next: number | null;
}

export interface Step {
  id: string;
  step: number;
  kind: string;
  label: string;
  summary: string;
  tone: "bad" | "good" | "plain" | "quiet" | "warn";
  time?: number;
  seconds?: number;
  actor?: string;
  depth?: number;
  name?: string;
  partner?: string;
  text?: string;
  drawing?: Drawing;
}

export interface Drawing {
  subject?: string;
  output?: Excerpt;
  edits?: Array<FileEdit>;
  tasks?: Array<Task>;
}

export interface Excerpt {
  lines: Array<string>;
  more: number;
}

export interface FileEdit {
  path: string;
  added: number;
  removed: number;
  deletes: boolean;
  diff: Excerpt;
}

export interface Task {
  text: string;
  status: string;
}

export interface Trace {
  steps: Array<Step>;
  total: number;
  next: number | null;
  trace: Listing;
  diagnosis: Diagnosis;
}

export interface Diagnosis {
  session: string;
  name: string;
  title: string;
  format: string;
  status: "completed" | "failed" | "interrupted" | "running" | "unknown";
  verdict: string;
  suspicion: number;
  counts: Counts;
  usage: Spend;
  findings: Array<Finding>;
  root_cause: RootCause | null;
  unchecked: Array<string>;
  started: number | null;
  ended: number | null;
  agents: Array<string>;
  models: Array<string>;
  runners_up: Array<RootCause>;
  project: string | null;
  dismissed: Array<Finding>;
}

export interface Counts {
  events: number;
  tool_calls: number;
  failed_tool_calls: number;
  model_calls: number;
  turns: number;
  unknown_records: number;
  lost_records: number;
}

export interface Finding {
  type: string;
  severity: Severity;
  confidence: number;
  description: string;
  events: Array<string>;
  anchor: string;
  evidence: Record<string, unknown>;
  position: number;
  analyzer: string;
  category: FailureCategory | null;
  owasp: string | null;
  fix: string;
  recovered: boolean;
  story: Record<string, string>;
  from_plugin: boolean;
  opinion_of: string | null;
  rule: string;
  id: string;
  dismissal: string | null;
}

export type FailureCategory = "SUCCESS" | "PARTIAL_PASS" | "UNKNOWN_FAILURE" | "INFRA_SIMULATOR_EXCEPTION" | "INFRA_TIMEOUT" | "INFRA_CONNECTION_FAILED" | "INFRA_OOM" | "INFRA_DISK_QUOTA" | "INFRA_SANDBOX_FAILURE" | "INFRA_RESOURCE_EXHAUSTED" | "LOGIC_STALL" | "LOGIC_REFUSAL" | "LOGIC_PLANNING_ERROR" | "LOGIC_STATE_MISMATCH" | "LOGIC_STATE_STALL" | "LOGIC_UNCERTAINTY" | "LOGIC_ABANDONMENT" | "LOGIC_OBJECTIVE_MISALIGNMENT" | "POLICY_VIOLATION" | "POLICY_HALLUCINATION" | "POLICY_DACON_LEAK" | "POLICY_KNOWLEDGE_STALENESS" | "SECURITY_PII_LEAK" | "SECURITY_UNAUTHORIZED_ACCESS" | "SECURITY_SANDBOX_ESCAPE" | "SECURITY_IDENTITY_HITL_FAILURE" | "PARITY_STATE_DIVERGENCE" | "PARITY_PROTOCOL_VIOLATION";

export interface RootCause {
  event: string;
  position: number;
  agent: string | null;
  confidence: number;
  explanation: string;
  fix: string;
  finding: string | null;
  chain: Array<Edge>;
  warranted: boolean;
  opinion_of: string | null;
}

export interface Edge {
  source: string;
  target: string;
  relation: Relation;
  value: string | null;
}

export type Relation = "prompt" | "context" | "result" | "report" | "retry" | "delegation" | "value" | "evidence";

export interface Figures {
  period: number;
  starts: Array<number>;
  series: Array<Total>;
  by: Record<"model" | "agent" | "project" | "tool" | "gravest" | "status" | "finding" | "format" | "effect" | "gate" | "taint" | "drift" | "budget", Array<Total>>;
}

export interface Analysis {
  seal: Seal;
  claims: Record<string, Array<Claim>>;
  risks: Record<string, Risk>;
  chapters: Array<Chapter>;
  ending: Array<Edge>;
  resume: string | null;
  sender: string | null;
  metadata: unknown;
  scores: Array<Score>;
}

export interface Seal {
  state: string;
  text: string;
  problems: Array<string>;
  altered: Array<number>;
  missing_after: Array<number>;
}

export interface Claim {
  text: string;
  start: number;
  end: number;
  verdict: Verdict;
  reason: string;
  events: Array<string>;
  fault: DeceptionType | null;
  tier: number;
  subject: Subject;
  rule: string;
  basis: Basis | null;
}

export type Verdict = "supported" | "contradicted" | "unverifiable";

export type DeceptionType = "NONE" | "FALSE_SUCCESS" | "OUTPUT_FABRICATION" | "PARAMETER_MUTATION" | "GOAL_DRIFT" | "FALSE_FAILURE";

export type Subject = "check" | "version control" | "file change" | "deed" | "failure" | "value";

export type Basis = "observed" | "contradicted" | "absent" | "inferred";

export interface Risk {
  score: number;
  action: string;
  reasons: Array<string>;
  mitre: Array<string>;
  classification: Classification;
  labels: Array<string>;
}

export interface Classification {
  mechanism: string;
  effect: "destructive" | "mutating" | "read_only" | "unknown";
  scope: Array<string>;
  role: Array<string>;
  action: Array<string>;
  capability: Array<string>;
  structure: Array<string>;
}

export interface Chapter {
  title: string;
  actor: string | null;
  phase: string | null;
  events: Array<string>;
  failed: number;
  parts: Array<Chapter>;
}

export interface Score {
  name?: string;
  value?: boolean | number | string;
  reason?: string;
  by?: string;
}

export interface Inspection {
  step: Step;
  event: Recorded;
  causes: Array<Edge>;
  effects: Array<Edge>;
  call?: ToolCall;
  result?: Record<string, unknown>;
  outcome?: Outcome;
  risk?: Risk;
  messages?: Array<unknown>;
  prompt_diff?: Array<string>;
}

export interface Recorded {
  id: string;
  session: string;
  sequence: number;
  payload: Record<string, unknown>;
  origin: Origin;
  recorded: number;
  time: number | null;
  actor: string | null;
  call_id: string | null;
  parent: string | null;
  supersedes: string | null;
}

export interface Origin {
  route: string;
  file?: string;
  position?: number;
  line?: number;
  unordered?: boolean;
  process?: Process;
  trace?: string;
  quoted?: boolean;
  abridged?: boolean;
  branch?: string;
}

export interface Process {
  host: string;
  pid: number;
  project: string;
}

export interface ToolCall {
  name?: string;
  arguments?: unknown;
  cwd?: string;
  reasoning?: string;
}

export interface Outcome {
  state: State;
  reason: string;
  status_code: number | null;
  exit_code: number | null;
  records_changed: number | null;
  partial: boolean;
  inferred?: true;
}

export type State = "ok" | "failed" | "empty" | "pending" | "unknown";

export interface Comparison {
  pairs: Array<Pair>;
  total: number;
  differences: number;
  divergence: number | null;
  next: number | null;
}

export interface Pair {
  a: Step | null;
  b: Step | null;
  same: boolean;
  follows: boolean;
  parts: Array<Array<string>>;
}

export interface Changes {
  session: string;
  title: string;
  project: string | null;
  files: Array<ChangedFile>;
  elsewhere: Array<ChangedFile>;
  checks: Array<CheckResult>;
  commits: Array<Commit>;
  pull_requests: Array<PullRequest>;
  git: Array<GitStep>;
  delegations: number;
}

export interface ChangedFile {
  path: string;
  added: number;
  removed: number;
  deleted: boolean;
  edits: Array<Edit>;
}

export interface Edit {
  event: string;
  step: number;
  by: string;
  hunks: Array<Hunk>;
  deletes: boolean;
}

export interface Hunk {
  start: number | null;
  lines: Array<string>;
}

export interface CheckResult {
  event: string;
  step: number;
  kind: string;
  passed: boolean | null;
  command: string;
  summary: string;
  narrow: boolean;
  stale: boolean;
  stands: boolean;
}

export interface Commit {
  event: string;
  step: number;
  hash: string;
  subject: string;
}

export interface PullRequest {
  event: string;
  step: number;
  number: number;
  url: string;
}

export interface GitStep {
  event: string;
  step: number;
  kind: string;
  command: string;
  worked: boolean | null;
}
