// What drainoctl serves under /api/. Every string is untrusted.

interface Limit {
  used: number;
  limit: number;
}
interface Roll {
  name: string;
  done: number;
  total: number;
  failed: number;
  skipped: number;
  paused: boolean;
  halted: boolean;
  held: string | null;
}
interface Policy {
  policy: string;
  selectedNodes: number;
  cordons: Limit | null;
  drains: Limit | null;
  roll: Roll | null;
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
  triggers: string[];
  selectedBy?: string[];
  cordonedAt: string | null;
  progress: { moved: number; total: number } | null;
  pods: PodPlan[] | null;
}

interface Problem {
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
interface Audit {
  nodes: number;
  drainable: number;
  findings: { namespace: string; workload: string; pods: number; nodes: number; cause: string; fix: string }[];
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
}

type Child = Node | string | false | null | undefined;
