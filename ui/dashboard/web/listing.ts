import type { ComponentChildren } from "preact";
import type { MetricName, Row } from "../api/web";
import type { Cell } from "../text/csv";
import { fieldLabel, SESSION_FIELDS, valueLabel } from "../text/fields";
import { CONVERSION, formatMetric, METRICS } from "./metrics";

export interface Column {
  /** What order_by and a CSV file call it. */
  name: string;
  label: string;
  short?: string;
  lessIsBetter?: boolean;
  value(row: Row): number | null | undefined;
  show(row: Row): ComponentChildren;
}

/** A ranked list: what to ask for and how to show it. The first column ranks the rows and sizes their bars. */
export interface Listing {
  route: string;
  query: object;
  heading: string;
  /** The field that a click on a row filters by. */
  field?: string;
  label(value: string): string;
  columns: Column[];
  empty: string;
  /** What to say instead of listing one row with no value. */
  unset?: string;
  /** What the details view has in place of the above. */
  detailed?: Partial<Listing>;
}

export const columnsOf = (...names: MetricName[]): Column[] =>
  names.map((name) => ({
    name,
    ...METRICS[name],
    value: (row) => row[name],
    show: (row) => formatMetric(name, row[name]),
  }));

const PAGE_METRICS: MetricName[] = ["bounce_rate", "time_on_page", "time_on_page_p90", "scroll_depth"];
const SESSION_METRICS: MetricName[] = ["sessions", "bounce_rate", "session_duration"];

/** A breakdown by a field, with `extra` metrics beside the visitors. A goal puts its conversions first. */
export function breakdown(by: string, goal: string | undefined, extra: MetricName[] = []): Listing {
  const common = {
    route: "/web/breakdown",
    heading: fieldLabel(by),
    field: by,
    label: (value: string) => valueLabel(by, value),
    empty: "No views here.",
  };
  if (goal) {
    return {
      ...common,
      query: { by, goal, order_by: [{ field: "converting_visitors" }] },
      columns: columnsOf("converting_visitors", "conversion_rate"),
      detailed: { columns: columnsOf(...CONVERSION, "visitors", "views") },
    };
  }
  if (by === "page") {
    return {
      ...common,
      query: { by, metrics: extra },
      columns: columnsOf("visitors", ...extra),
      detailed: { query: { by, metrics: PAGE_METRICS }, columns: columnsOf("visitors", "views", ...PAGE_METRICS) },
    };
  }
  const ofSessions = Object.hasOwn(SESSION_FIELDS, by);
  return {
    ...common,
    query: { by },
    columns: columnsOf("visitors", ofSessions ? "bounce_rate" : "views"),
    detailed: { columns: columnsOf("visitors", "views", ...(ofSessions ? SESSION_METRICS : [])) },
  };
}

export function csvOf({ heading, field, columns }: Listing, rows: Row[]): Cell[][] {
  return [
    [field ?? heading.toLowerCase(), ...columns.map(({ name }) => name)],
    ...rows.map((row) => [row.value, ...columns.map((column) => column.value(row))]),
  ];
}
