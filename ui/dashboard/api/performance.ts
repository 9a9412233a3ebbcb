// The replies of /performance and /doctor.
import type { Declined } from "./types";

export interface Reads {
  count: number;
  failed: number;
  p50_ms: number;
  p95_ms: number;
  rows_read: number;
  tiers: { tier: string; count: number }[];
  skipped: (Declined & { count: number })[];
}

export interface TagReads extends Reads {
  tag: string;
  /** Only where the reads are of one shape. */
  description?: string;
  shape?: string;
}

export interface Build {
  time: string;
  tag: string;
  description: string;
  trigger: string;
  outcome: string;
  buckets: number;
  rows: number;
  elapsed_ms: number;
}

export interface Performance {
  overall: Reads;
  tags: TagReads[];
  slow: TagReads[];
  frequent: TagReads[];
  builds: Build[];
  shadow: { matched: number; differed: number };
  dropped: number;
}

export interface Finding {
  rule: string;
  table: string;
  /** Empty where the table itself is at fault. */
  query: string;
  evidence: string;
  fix: string;
}

export interface Diagnosis {
  findings: Finding[];
  notes: string[];
}
