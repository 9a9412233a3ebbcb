import type { Meta, MetricName } from "../api/types";
import { about, count, duration, NONE, percent } from "../text/numbers";

interface Metric {
  label: string;
  /** For a column's head. */
  short?: string;
  format(value: number): string;
  lessIsBetter?: boolean;
  /** Whether it is made from counts of visitors, which over much data come from a sketch. */
  sketched?: boolean;
}

export const METRICS: Record<MetricName, Metric> = {
  visitors: { label: "Visitors", format: count, sketched: true },
  views: { label: "Views", format: count },
  sessions: { label: "Sessions", format: count },
  bounce_rate: { label: "Bounce rate", short: "Bounce", format: percent, lessIsBetter: true },
  session_duration: { label: "Session duration", short: "Duration", format: duration },
  time_on_page: { label: "Time on page", short: "Time", format: duration },
  time_on_page_p90: { label: "Time on page, p90", short: "Time p90", format: duration },
  scroll_depth: { label: "Scroll depth", short: "Scroll", format: percent },
  converting_visitors: { label: "Converted visitors", short: "Converted", format: count, sketched: true },
  conversions: { label: "Conversions", short: "Total", format: count },
  conversion_rate: { label: "Conversion rate", short: "Rate", format: percent, sketched: true },
  clicks: { label: "Clicks", format: count },
  samples: { label: "Reports", format: count },
  errors: { label: "Errors", format: count, lessIsBetter: true },
  rage_clicks: { label: "Rage clicks", short: "Rage", format: count, lessIsBetter: true },
  dead_clicks: { label: "Dead clicks", short: "Dead", format: count, lessIsBetter: true },
};

export const CONVERSION: MetricName[] = ["converting_visitors", "conversions", "conversion_rate"];

export const isEstimate = ({ sketched }: { sketched?: boolean }, meta?: Meta) =>
  sketched === true && meta?.uniques === "sketch";

/** A sketch is never wrong about zero. */
export const formatMetric = (name: MetricName, value: number | null | undefined, meta: Meta | undefined) =>
  value == null ? NONE : about(METRICS[name].format(value), value !== 0 && isEstimate(METRICS[name], meta));
