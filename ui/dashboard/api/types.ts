// What every query takes and gives, and what a project is made of.

export interface Filter {
  field: string;
  op: string;
  values?: string[];
}

export interface Period {
  from: string;
  to: string;
}

export interface Declined {
  tier: string;
  reason: string;
}

export interface Meta extends Period {
  tier: string;
  skipped: Declined[];
  uniques?: "exact" | "sketch";
  stale: boolean;
  as_of: string;
  elapsed_ms: number;
  rows_read: number;
  bytes_read: number;
  /** The whole period compared with. */
  previous?: Period;
  segments?: (Period & { tier: string })[];
  sql?: { tag: string; text: string; params: Record<string, string> }[];
}

export interface Answer {
  meta: Meta;
}

export interface List<Item> {
  data: Item[];
}

export type KeyKind = "capture" | "write" | "read" | "secret" | "admin" | "share" | "token";

export interface Project {
  name: string;
  timezone: string;
  capture_key?: string;
}

export interface Identity {
  kind: KeyKind;
  tenant?: string;
  /** The only event properties that a share link reaches. */
  properties?: string[];
  projects: Project[];
}

export interface Key {
  id: string;
  kind: KeyKind;
  name: string;
  created_at: string;
  expires_at?: string;
  key?: string;
  properties?: string[];
}

export interface Goal {
  id: string;
  name: string;
  event?: string;
  page?: string;
  filters?: (Filter | { any: unknown[] })[];
}

export interface PathRule {
  pattern: string;
  replacement: string;
}

export interface Settings {
  timezone: string;
  allowed_hostnames: string[];
  path_rules: PathRule[];
  disabled_tiers: string[];
  event_retention_days: number;
  usage_retention_days: number;
}

/** What a retention would delete now. */
export interface Expiry {
  before: string;
  deleted: number;
  total: number;
}

export interface Rewrites {
  paths: number;
  rewritten: number;
  pages: { page: string; paths: number; views: number; examples: string[] }[];
}

export interface SettingsPreview {
  events?: Expiry;
  usage_records?: Expiry;
  path_rules?: Rewrites;
}

export interface RefusedHostname {
  hostname: string;
  count: number;
  last_time: string;
}
