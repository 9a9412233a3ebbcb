import { useMemo } from "preact/hooks";
import type { MetricName, Point, Reply } from "../api/web";
import { Chart, TooltipLine } from "../components/Chart";
import type { Drawing } from "../components/plot";
import { NO_PERIOD } from "../state/period";
import { navigate } from "../state/url";
import { compact, count, percent } from "../text/numbers";
import { bucketLabel, type Interval, tickLabels } from "../text/time";
import { formatMetric, METRICS } from "./metrics";

interface Props {
  reply: Reply<Point[]>;
  metric: MetricName;
  interval: Interval;
}

/** The bucket that is still filling, which is past the last one if the window is over. */
function presentBucket({ data, meta }: Reply<Point[]>) {
  const now = Date.parse(meta.as_of);
  // A window such as "the last 24 hours" ends now, in the middle of a bucket.
  return Date.parse(meta.to) < now ? data.length : data.findLastIndex(({ time }) => Date.parse(time) <= now);
}

function draw({ reply, metric, interval }: Props): Drawing {
  const { data, previous } = reply;
  const present = presentBucket(reply);
  const only = (points: Point[] | undefined, keep: (i: number) => boolean) =>
    data.map((_, i) => (keep(i) ? (points?.[i]?.[metric] ?? null) : null));
  const { format } = METRICS[metric];
  return {
    ticks: tickLabels(data, interval),
    formatAxis: format === count ? compact : format,
    fractional: format === percent,
    series: [
      { look: "line", color: "--previous", values: only(previous, () => true) },
      { look: "area", color: "--accent", values: only(data, (i) => i < present) },
      {
        look: "dashed",
        color: "--accent",
        values: only(data, (i) => present < data.length && (i === present || i === present - 1)),
      },
    ],
  };
}

export function TrafficChart(props: Props) {
  const { reply, metric, interval } = props;
  const { data, previous, meta } = reply;
  const drawing = useMemo(() => draw(props), [reply, metric, interval]);

  const line = (point: Point | undefined, color: string) =>
    point && (
      <TooltipLine
        color={color}
        label={bucketLabel(point.time, interval)}
        value={formatMetric(metric, point[metric])}
      />
    );

  function zoomIn(index: number) {
    const from = (index > 0 && data[index]?.time) || meta.from;
    const to = data[index + 1]?.time ?? meta.to;
    const asBound = (time: string) => (time.includes("T00:00:00") ? time.slice(0, 10) : time);
    navigate({ ...NO_PERIOD, from: asBound(from), to: asBound(to) });
  }

  return (
    <Chart
      name={`${METRICS[metric].label} by ${interval}`}
      drawing={drawing}
      onPick={interval === "minute" ? undefined : zoomIn}
      tooltip={(index) => (
        <>
          <h3>
            {METRICS[metric].label}
            {index === presentBucket(reply) && " so far"}
          </h3>
          {line(data[index], "--accent")}
          {line(previous?.[index], "--previous")}
        </>
      )}
    />
  );
}
