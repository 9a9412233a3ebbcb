import { useParams } from "./url";

const DEFAULT_RANGE = "30d";

export const RANGES: Record<string, string> = {
  today: "Today",
  yesterday: "Yesterday",
  "24h": "Last 24 hours",
  "7d": "Last 7 days",
  "30d": "Last 30 days",
  "90d": "Last 90 days",
  month: "This month",
  last_month: "Last month",
  year: "This year",
  "12mo": "Last 12 months",
  all: "All time",
};

/** Clears what belongs to one range, before another is set. */
export const NO_PERIOD = { range: undefined, from: undefined, to: undefined, interval: undefined };

export interface PeriodQuery {
  range?: string;
  from?: string;
  to?: string;
  timezone?: string;
}

/** The window and zone in the address, as a query spells them. */
export function usePeriod(): PeriodQuery {
  const params = useParams();
  const from = params.get("from");
  const timezone = params.get("timezone") ?? undefined;
  if (from) return { from, to: params.get("to") ?? undefined, timezone };
  return { range: params.get("range") ?? DEFAULT_RANGE, timezone };
}
