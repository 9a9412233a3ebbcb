import type { ComponentChildren } from "preact";
import type { Numbers, Overview } from "../api/types";
import { type Asked, useQuery } from "../api/useQuery";
import { Change } from "../components/Change";
import { Estimated } from "../components/Estimated";
import { IconButton } from "../components/Icon";
import { Loaded } from "../components/Loaded";
import { TierBadge } from "../components/TierBadge";
import { IntervalPicker, useInterval } from "../controls/IntervalPicker";
import { useProject } from "../state/project";
import { useChoice } from "../state/url";
import { downloadCSV, headOf } from "../text/csv";
import { about, exact } from "../text/numbers";
import { intervalOf } from "../text/time";
import { formatMetric, isEstimate, METRICS } from "./metrics";
import { useGoal, useScope } from "./scope";
import { TrafficChart } from "./TrafficChart";

const TRAFFIC = ["visitors", "views", "sessions", "bounce_rate", "session_duration"] as const;
const WITH_GOAL = ["converting_visitors", "conversions", "conversion_rate", "visitors", "views"] as const;

/** The headline numbers, and the chart of the one that is chosen. */
export function Headline({ overview, children }: { overview: Asked<Overview>; children: ComponentChildren }) {
  const { name } = useProject();
  const goal = useGoal();
  const names = goal ? WITH_GOAL : TRAFFIC;
  const [metric, setMetric] = useChoice<keyof Numbers>("metric", names);
  const chosen = useInterval();
  const series = useQuery("POST /web/timeseries", { ...useScope("whole"), goal, interval: chosen }, { together: true });
  const points = series.reply?.data ?? [];
  const meta = series.reply?.meta;
  const interval = chosen ?? intervalOf(points);

  const download = () =>
    meta &&
    downloadCSV([name, "by", interval], meta, [
      ["time", ...names.map((each) => headOf(each, isEstimate(METRICS[each], meta)))],
      ...points.map((point) => [point.time, ...names.map((each) => point[each])]),
    ]);

  return (
    <section class="card headline wide" aria-label="Overview">
      <div class="figures">
        {names.map((each) => (
          <Figure
            key={each}
            name={each}
            overview={overview}
            chosen={each === metric}
            onChoose={() => setMetric(each)}
          />
        ))}
      </div>
      <div class="chart-frame">
        <Loaded load={series.error || !overview.error ? series : { ...overview, reply: undefined }}>
          {(reply) => <TrafficChart reply={reply} metric={metric} interval={interval} />}
        </Loaded>
        <div class="over-chart">{children}</div>
      </div>
      <footer>
        <TierBadge subject="Totals" named asked={overview} />
        <TierBadge subject="Chart" named asked={series} />
        {isEstimate(METRICS.visitors, overview.reply?.meta) && <Estimated />}
        <div class="actions">
          <IntervalPicker interval={interval} period={overview.reply?.meta} />
          <IconButton icon="download" label="Download the chart as CSV" disabled={!series.reply} onClick={download} />
        </div>
      </footer>
    </section>
  );
}

interface FigureProps {
  name: keyof Numbers;
  overview: Asked<Overview>;
  chosen: boolean;
  onChoose(): void;
}

function Figure({ name, overview: { reply, error }, chosen, onChoose }: FigureProps) {
  const { label, lessIsBetter } = METRICS[name];
  const estimated = isEstimate(METRICS[name], reply?.meta);
  const [value, previous] = [reply?.data[name], reply?.previous?.[name]];
  return (
    <button type="button" class="figure" data-metric={name} aria-pressed={chosen} onClick={onChoose}>
      <span class="label">{label}</span>
      <b
        class={reply || error ? undefined : "pending"}
        title={value && value >= 1e6 ? about(exact(value), estimated) : undefined}
      >
        {(reply || error) && formatMetric(name, value, reply?.meta)}
      </b>
      <span class="versus">
        <Change value={value} previous={previous} lessIsBetter={lessIsBetter} estimated={estimated} />
        {previous != null && <span>from {formatMetric(name, previous, reply?.meta)}</span>}
      </span>
    </button>
  );
}
