// What drainoctl serves under /api/. Every string is untrusted.

interface Limit {
  used: number;
  limit: number;
}
interface Gang {
  namespace: string | null;
  name: string | null;
  nodes: string[];
  nodeCount: number;
  restarts: number;
  state: string;
  reason: string | null;
}
interface Roll {
  name: string | null;
  state: string;
  done: number;
  total: number;
  failed: number;
  skipped: number;
  paused: boolean;
  halted: boolean;
  late: boolean;
  next: string[];
  wave: string | null;
  finishesAt: string | null;
  gangs: Gang[];
  moreGangs: number;
}
/** A policy's roll, or its other planned work. */
interface Work {
  policy: string;
  roll: Roll;
}
interface Policy {
  policy: string;
  selectedNodes: number;
  cordons: Limit | null;
  drains: Limit | null;
  roll: Roll | null;
  plannedWork: Roll | null;
}
interface OwnedPod {
  name: string;
  node: string;
  action: string;
  reason: string;
}
interface Tenant {
  namespace: string | null;
  accepted: boolean;
  errors: string[];
  warnings: string[];
  policies: Policy[];
  pods: OwnedPod[];
  morePods: number;
}
interface PodPlan {
  namespace: string;
  name: string;
  action: string;
  reason: string;
  destination: string | null;
}

interface NodeStatus {
  name: string;
  state: string;
  step: string | null;
  policy: string | null;
  reason: string;
  why: string | null;
  stuck: boolean;
  uncordoned: boolean;
  triggers: string[];
  selectedBy?: string[];
  cordonedAt: string | null;
  progress: { moved: number; total: number } | null;
  pods: PodPlan[] | null;
}

interface Problem {
  kind: string;
  policy: string | null;
  meaning: string;
  owner: string | null;
  detail: string;
  advice: string;
  command: string | null;
  nodes: string[];
  nodeCount: number;
}

interface Status {
  cluster: { nodes: number; cordons: Limit; drains: Limit; paused: boolean } | null;
  tenants: Tenant[];
  nodes: NodeStatus[];
  problems: Problem[];
  notes: string[];
}

interface View extends Status {
  namespace: string | null;
  snapshot: string | null;
  labelKeys: string[];
}
interface NodeDetails extends Status {
  history?: CordonHistory;
  ifDrained?: PodPlan[];
}
interface PastCordon {
  cordonedAt: string;
  endedAt: string;
  duration: string;
  policy: string | null;
  reason: string;
  planned: boolean;
  podsMoved: number;
  actions: string[];
  ended: string;
  step: string | null;
}
interface CordonHistory {
  nodes: { name: string; cordons: PastCordon[] }[];
  notes?: string[];
}
interface Outage {
  namespace: string;
  workload: string;
  cause: string;
}
interface AuditFinding extends Outage {
  pods: number;
  nodes: number;
  fix: string;
  where: string[];
}
interface Audit {
  partial: boolean;
  madeAt: string;
  nodes: number;
  drainable: number;
  findings: AuditFinding[];
  outages: Outage[];
  suggestion: { where: string; setting: string; loses: string }[];
  notes: string[];
}
interface Turn {
  node: string;
  outcome: string;
  reason: string | null;
  startedAt: string | null;
  endedAt: string | null;
  deadline: string | null;
}
interface Wave {
  name: string | null;
  canary: boolean;
  waiting: number;
  done: number;
  failed: number;
  skipped: number;
  inTurn: number;
  startedAt: string | null;
  endedAt: string | null;
}
interface RollDetails {
  name: string | null;
  canary: number;
  soakSeconds: number;
  finishBy: string | null;
  waves: Wave[];
  canaries: Turn[];
  inTurn: Turn[];
  failed: Turn[];
  notices: Turn[];
  short: { namespace: string; workload: string; ready: number; wanted: number }[];
  shortError: string | null;
}
interface Forecast {
  policy: string;
  roll: string | null;
  madeAt: string;
  finishesAt: string | null;
  pace: string | null;
  times: string;
  estimated: boolean;
  neverDrained: string[];
  waves: { name: string | null; canary: boolean; nodes: number; fromSeconds: number; untilSeconds: number }[];
}
interface Forecasts {
  latest: Forecast[];
  first: Forecast[];
}
interface Move {
  workload: string;
  pods: string[];
  node: string;
  begun: boolean;
  from: string | null;
  until: string | null;
}
interface Moves {
  moves: Move[];
  staying: string[];
  notes: string[];
}
interface Freshness {
  ageSeconds: number;
  doubt: string;
}

/** A document, or why there is none. With neither, it is still being made. */
interface Loaded<T> {
  data?: T;
  error?: string;
}

/** All that the address says. */
interface Route {
  view: string;
  node: string;
  group: string;
  find: string;
  look: string;
  roll: string;
}

type Child = Node | string | false | null | undefined;
