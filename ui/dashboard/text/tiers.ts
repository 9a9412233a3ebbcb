import { lookup } from "./lookup";

/** What each tier does, cheapest first. */
export const TIERS: Record<string, string> = {
  cache: "Gives the answer from memory, when the same question was asked and the data has not changed.",
  precompute: "Merges stored buckets, and reads events only for the edges that they do not cover.",
  rollup: "Reads hourly sums, and records only for the partial hours at the edges.",
  session_set: "Reads only the sessions that the filter finds.",
  no_join: "Counts events and sessions apart, with no join between them.",
  full_join: "Joins events to their sessions. It can answer anything.",
  raw: "Scans the rows. It can answer anything.",
};

const REASONS: Record<string, string> = {
  disabled: "It is switched off for this project or server.",
  opted_out: "The request opted out of it.",
  not_applicable: "It does not apply to this kind of question.",
  not_cached: "This question has not been asked lately.",
  data_changed: "The data has changed since it last had the answer.",
  not_built: "Its buckets for this question are not built yet.",
  no_whole_bucket: "The range holds no whole bucket.",
  no_data: "The range holds no data.",
  no_whole_hour: "The range holds no whole hour.",
  interval_under_hour: "The interval is finer than its hours.",
  gauge: "It holds events, and this metric is a gauge.",
  no_rollup: "This source has no rollup.",
  field_not_covered: "No rollup covers the fields that are grouped by.",
  filter_not_covered: "No rollup covers the fields that are filtered by.",
  measure_not_held: "Rollups do not hold this measure.",
  unfiltered: "There is no filter to narrow the sessions by.",
  no_sessions_needed: "The question needs no sessions.",
  filter_cannot_narrow: "This filter cannot pick out sessions beforehand.",
  too_many_sessions: "The filter finds too many sessions for it to pay.",
  session_filter: "The filter needs events and their sessions together.",
};

export const reasonInWords = (reason: string) => lookup(REASONS, reason) ?? reason.replaceAll("_", " ");

/** How hard a tier makes the database work, which gives its colour. */
export function heatOf(tier: string) {
  if (["cache", "precompute", "rollup"].includes(tier)) return "cool";
  return tier === "full_join" || tier === "raw" ? "hot" : "warm";
}
