import { useMemo } from "preact/hooks";
import type { Usage, UsageRow } from "../api/usage";
import { useQuery } from "../api/useQuery";
import { Chart, TooltipLine } from "../components/Chart";
import { IconButton } from "../components/Icon";
import { Loaded } from "../components/Loaded";
import { COLORS, type Drawing, type Series } from "../components/plot";
import { Tabs } from "../components/Tabs";
import { TierBadge } from "../components/TierBadge";
import { IntervalPicker } from "../controls/IntervalPicker";
import { navigate } from "../state/url";
import { downloadCSV } from "../text/csv";
import { compact, exact, NONE } from "../text/numbers";
import { bucketLabel, tickLabels } from "../text/time";
import type { UsageScope } from "./scope";

export function UsageChart({ scope }: { scope: UsageScope }) {
  const { query, interval, by, title } = scope;
  const charted = { ...query, interval: interval === "minute" ? "1m" : interval };
  const whole = useQuery<Usage>("/usage/query", charted, { together: true });
  const groups = useQuery<Usage>(
    "/usage/query",
    { ...charted, group_by: [by], limit: COLORS.length },
    { together: true },
  );
  const all = whole.reply?.data[0];

  const download = () =>
    downloadCSV(`usage-by-${interval}`, [
      ["time", query.aggregate],
      ...(all?.points ?? []).map(({ time, value }) => [time, value]),
    ]);

  return (
    <section class="card headline" aria-label="Usage over time">
      <header class="usage-total">
        <div class="figure">
          <span class="label">
            {query.metric}: {title.toLowerCase()}
          </span>
          <b class={all || whole.error ? undefined : "pending"}>{all ? exact(all.value) : whole.error && NONE}</b>
        </div>
        <Tabs
          name="Aggregate"
          value={query.aggregate}
          options={Object.entries(scope.aggregates)}
          onChange={(aggregate) => navigate({ aggregate })}
        />
      </header>
      <div class="chart-frame">
        <Loaded load={all ? groups : whole}>
          {({ data }) => all && <Stack scope={scope} all={all} groups={data} />}
        </Loaded>
      </div>
      <footer>
        <TierBadge subject="Total" named asked={whole} />
        <TierBadge subject="Chart" named asked={groups} />
        <div class="actions">
          <IntervalPicker interval={interval} period={whole.reply?.meta} />
          <IconButton icon="download" label="Download the chart as CSV" disabled={!all} onClick={download} />
        </div>
      </footer>
    </section>
  );
}

interface StackProps {
  scope: UsageScope;
  all: UsageRow;
  groups: UsageRow[];
}

const valuesOf = ({ points = [] }: UsageRow) => points.map(({ value }) => Number(value));

/** Each bar runs from zero and hides the foot of the one before, so what shows of the whole is the other groups. */
function stacked(all: UsageRow, groups: UsageRow[]): Series[] {
  const [above, below] = [valuesOf(all).fill(0), valuesOf(all).fill(0)];
  const layers = groups.map((group, layer): Series => {
    const values = valuesOf(group).map((value, i) => {
      const side = value < 0 ? below : above;
      side[i] = (side[i] ?? 0) + value;
      return side[i];
    });
    return { look: "bars", color: COLORS[layer] ?? "", values };
  });
  return [{ look: "bars", color: "--previous", values: valuesOf(all) }, ...layers.reverse()];
}

function Stack({ scope, all, groups }: StackProps) {
  const { interval, adds, nameOf, query } = scope;
  const points = all.points ?? [];
  const drawing = useMemo(
    (): Drawing => ({
      ticks: tickLabels(points, interval),
      formatAxis: compact,
      series: adds
        ? stacked(all, groups)
        : groups.map((group, i) => ({ look: "line", color: COLORS[i] ?? "", values: valuesOf(group) })),
    }),
    [all, groups],
  );
  const at = (row: UsageRow, index: number) => exact(row.points?.[index]?.value ?? 0);
  return (
    <Chart
      name={`${query.metric} by ${interval}`}
      drawing={drawing}
      tooltip={(index) => (
        <>
          <h3>{bucketLabel(points[index]?.time ?? "", interval)}</h3>
          {groups.map((group, i) => (
            <TooltipLine key={i} color={COLORS[i]} label={nameOf(group)} value={at(group, index)} />
          ))}
          <TooltipLine label="All" value={at(all, index)} />
        </>
      )}
    />
  );
}
