import type { Amount } from "../api/json";
import type { UsageRow } from "../api/types";
import { useQuery } from "../api/useQuery";
import { difference } from "../text/amounts";
import type { UsageScope } from "./scope";

const ROUTE = "POST /usage/query";
const MOST_FILTER_VALUES = 1000;

export interface GroupRow extends UsageRow {
  /** Its series were all closed before the window's end. */
  ended?: boolean;
}

/** The breakdown's rows, and the value of those that the limit cut. */
export function useGroups({ query, by, adds }: UsageScope, limit: number) {
  const grouped = { ...query, group_by: [by], limit };
  const asked = useQuery(ROUTE, grouped, { together: true });
  const { data = [], total = 0, truncated = false } = asked.reply ?? {};
  const names = data.map(({ group }) => group[by] ?? "");

  // A gauge's "last" leaves out the groups that have ended, and its peak does not.
  const findsEnded = query.aggregate === "last" && asked.reply !== undefined && !truncated;
  const ever = useQuery(ROUTE, { ...grouped, aggregate: "max" }, { wait: !findsEnded });
  const listed = new Set(names);
  const ended = (findsEnded ? (ever.reply?.data ?? []) : [])
    .filter(({ group }) => !listed.has(group[by] ?? ""))
    .map(({ group }) => ({ group, value: 0, ended: true }));

  // A peak or a minimum of the rest cannot be worked out from the total.
  const unlisted = Array.from({ length: Math.ceil(names.length / MOST_FILTER_VALUES) }, (_, i) => ({
    field: by,
    op: "is_not",
    values: names.slice(i * MOST_FILTER_VALUES, (i + 1) * MOST_FILTER_VALUES),
  }));
  const rest = useQuery(ROUTE, { ...query, filters: [...query.filters, ...unlisted] }, { wait: adds || !truncated });
  let others: Amount | undefined;
  if (truncated)
    others = adds
      ? difference(
          total,
          data.map(({ value }) => value),
        )
      : rest.reply?.total;

  const rows: GroupRow[] = [...data, ...ended];
  return {
    asked,
    rows,
    others,
    complete: asked.reply !== undefined && (!truncated || others !== undefined || Boolean(rest.error)),
  };
}
