import { useMemo } from "preact/hooks";
import type { Group, Grouping } from "../api/types";
import { Chart, Swatch, TooltipLine } from "../components/Chart";
import { COLORS, type Drawing } from "../components/plot";
import { compact } from "../text/numbers";
import { bucketLabel, type Interval, tickLabels } from "../text/time";
import { keyLabel, type Shown, valueLabel } from "./question";

/** The interval to chart by, if the groupings make lines: the rows' time, alone or inside one other grouping. */
export function chartInterval(groupings: Grouping[]) {
  const last = groupings.at(-1);
  return groupings.length <= 2 && !last?.field ? last?.interval : undefined;
}

interface Props {
  data: Group;
  groupings: Grouping[];
  interval: Interval;
  measure: string;
  shown: Shown;
}

export function ResultChart({ data, groupings, interval, measure, shown }: Props) {
  const split = groupings.length > 1;
  const lines = split ? (data.groups ?? []).slice(0, COLORS.length) : [data];
  const buckets = (lines[0]?.groups ?? []).map(({ key }) => ({ time: String(key) }));
  const titleOf = (line: Group) => (split ? keyLabel(line.key, groupings[0]) : measure);

  const drawing = useMemo((): Drawing => {
    const series = lines.map((line, i) => ({
      look: split ? ("line" as const) : ("area" as const),
      color: COLORS[i] ?? "",
      values: (line.groups ?? []).map(({ measures }) => {
        const value = Number(measures[measure] ?? Number.NaN);
        return Number.isNaN(value) ? null : value;
      }),
    }));
    const fractional = series.some(({ values }) => values.some((value) => value !== null && value % 1 !== 0));
    return { ticks: tickLabels(buckets, interval), formatAxis: compact, series, fractional };
  }, [data, measure]);

  return (
    <>
      <div class="chart-frame">
        <Chart
          name={`${measure} by ${interval}`}
          drawing={drawing}
          tooltip={(index) => (
            <>
              <h3>{bucketLabel(buckets[index]?.time ?? "", interval)}</h3>
              {lines.map((line, i) => (
                <TooltipLine
                  key={i}
                  color={COLORS[i]}
                  label={titleOf(line)}
                  value={shown.label(measure, line.groups?.[index]?.measures)}
                />
              ))}
            </>
          )}
        />
      </div>
      {split && (
        <ul class="legend">
          {lines.map((line, i) => (
            <li key={i}>
              <Swatch color={COLORS[i] ?? ""} />
              <bdi class="clip">{titleOf(line)}</bdi>
            </li>
          ))}
          {lines.length < (data.group_count ?? 0) && <li class="muted">of {valueLabel(data.group_count)}</li>}
        </ul>
      )}
    </>
  );
}
