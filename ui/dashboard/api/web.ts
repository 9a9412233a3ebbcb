// The replies of the routes under /web.
import type { Answer } from "./types";

export interface Reply<Data> extends Answer {
  data: Data;
  previous?: Data;
  /** Of a list: the sums over the rows that are not in it. */
  others?: Numbers;
}

export type MetricName =
  | "visitors"
  | "views"
  | "sessions"
  | "bounce_rate"
  | "session_duration"
  | "time_on_page"
  | "time_on_page_p90"
  | "scroll_depth"
  | "conversions"
  | "converting_visitors"
  | "conversion_rate"
  | "clicks"
  | "samples"
  | "errors"
  | "rage_clicks"
  | "dead_clicks";

export type Numbers = Partial<Record<MetricName, number | null>>;

export interface Point extends Numbers {
  time: string;
}

export interface Row extends Numbers, Partial<Record<VitalName, Vital>> {
  value: string;
  /** Of a region or a city. */
  country?: string;
  /** Of a city. */
  region?: string;
}

export interface GoalRow extends Numbers {
  id: string;
  name: string;
}

export type VitalName = "lcp" | "fcp" | "inp" | "cls";
export type Band = "good" | "needs_improvement" | "poor";
export type Percentile = "p75" | "p90" | "p99";

export interface Vital extends Record<Percentile, number | null>, Record<Band, number> {
  samples: number;
  band: Band | "";
}

export interface Vitals extends Reply<Row[]> {
  overall: Record<VitalName, Vital>;
  previous_overall?: Record<VitalName, Vital>;
}

export type Realtime = Reply<{ visitors: number; minutes: Point[] }>;
