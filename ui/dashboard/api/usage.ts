// The replies of the routes under /usage.
import type { Amount } from "./json";
import type { Answer } from "./types";

export interface UsageMetric {
  name: string;
  type: "event" | "gauge";
  dimensions: string[];
}

export interface UsageRow {
  group: Record<string, string>;
  value: Amount;
  points?: { time: string; value: Amount }[];
}

export interface Usage extends Answer {
  data: UsageRow[];
  total: Amount;
  truncated: boolean;
}
