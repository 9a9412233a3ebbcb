import type { UsageRow } from "../api/types";
import { type Load, useLoad } from "../api/useLoad";
import { useQuery } from "../api/useQuery";
import { COLORS } from "../components/plot";
import { useProject } from "../state/project";
import { difference } from "../text/amounts";
import type { UsageScope } from "./scope";

const ROUTE = "POST /usage/query";

export interface Layers {
  all: UsageRow;
  /** The groups that the chart tells apart, in the order of COLORS. */
  groups: UsageRow[];
  /** The rest, where there are more and they add up. */
  others?: UsageRow;
}

/** Asks for the whole and for its largest groups, bucket by bucket. */
export function useLayers({ query, interval, by, adds }: UsageScope) {
  const { name, askTogether, refreshes } = useProject();
  const charted = { ...query, interval: interval === "minute" ? "1m" : interval };
  const whole = useQuery(ROUTE, charted, { together: true });
  // A gauge's "last" lists only the groups that are left at the end. Its peak lists those that ended on the way too.
  const byPeak = query.aggregate === "last";
  const leaders = useQuery(
    ROUTE,
    { ...(byPeak ? { ...query, aggregate: "max" } : charted), group_by: [by], limit: COLORS.length },
    { together: true },
  );

  const source = leaders.reply && whole.reply && { all: whole.reply, leaders: leaders.reply };
  const key = source ? JSON.stringify([name, refreshes, charted, by, source.leaders.meta.as_of]) : null;
  const layers = useLoad<Layers | undefined>(key, async (signal) => {
    if (!source) return undefined;
    const { data, truncated } = source.leaders;
    const ask = async (group: UsageRow["group"]) => {
      const only = Object.entries(group).map(([field, value]) => ({ field, op: "is", values: [value] }));
      const ofGroup = { ...charted, filters: [...query.filters, ...only] };
      return { value: 0, ...(await askTogether({ route: ROUTE, query: ofGroup }, signal)).data[0], group };
    };
    const [all, ...groups] = byPeak
      ? await Promise.all([ask({}), ...data.map(({ group }) => ask(group))])
      : [...source.all.data, ...data];
    return all && { all, groups, others: truncated && adds ? restOf(all, groups) : undefined };
  });

  const error = whole.error ?? leaders.error ?? layers.error;
  return { whole, leaders, layers: { ...layers, error } as Load<Layers> };
}

function restOf({ value, points = [] }: UsageRow, groups: UsageRow[]): UsageRow {
  return {
    group: {},
    value: difference(
      value,
      groups.map((group) => group.value),
    ),
    points: points.map((point, i) => ({
      time: point.time,
      value: difference(
        point.value,
        groups.map((group) => group.points?.[i]?.value ?? 0),
      ),
    })),
  };
}
