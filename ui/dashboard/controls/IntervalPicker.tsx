import type { Period } from "../api/types";
import { Select } from "../components/Select";
import { navigate, useParams } from "../state/url";
import { INTERVAL_MS, type Interval, intervalsFor } from "../text/time";

/** The interval that the address names, if it names one. */
export function useInterval() {
  const interval = useParams().get("interval") ?? "";
  return Object.hasOwn(INTERVAL_MS, interval) ? (interval as Interval) : undefined;
}

export function IntervalPicker({ interval, period }: { interval: Interval; period?: Period }) {
  const suitable = period ? intervalsFor(period.from, period.to) : [];
  const offered = suitable.includes(interval) ? suitable : [interval, ...suitable];
  return (
    <Select
      name="Interval"
      class="plain"
      value={interval}
      options={offered.map((each) => [each, `By ${each}`])}
      onChange={(chosen) => navigate({ interval: chosen })}
    />
  );
}
