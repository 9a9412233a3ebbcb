// What /sources gives, and what /query takes and gives.
import type { Interval } from "../text/time";
import type { Amount } from "./json";
import type { Answer, Filter } from "./types";

export type FieldType = "string" | "integer" | "float" | "boolean" | "time" | "id";

export interface Source {
  name: string;
  time?: string;
  fields: { name: string; type: FieldType }[];
  patterns?: string[];
  failure?: string;
}

export interface Measure {
  op: string;
  field?: string;
  percentile?: number;
  filters?: Filter[];
}

export interface Grouping {
  field?: string;
  interval?: Interval;
  ranges?: { from?: string; to?: string }[];
  limit?: number;
  order_by?: { field: string; direction?: string }[];
}

export type Value = Amount | string | boolean | null;

export interface Group {
  key?: Value;
  measures: Record<string, Value>;
  groups?: Group[];
  group_count?: number;
  others?: Record<string, Value>;
}

export interface Explored extends Answer {
  data: Group;
}
