import { about, compact, percent } from "../text/numbers";

interface Props {
  value: number | null | undefined;
  previous: number | null | undefined;
  lessIsBetter?: boolean;
  estimated?: boolean;
}

/** The relative change from the period compared with. There is none from zero. */
export function Change({ value, previous, lessIsBetter = false, estimated = false }: Props) {
  if (value == null || !previous) return <span class="change" />;
  const change = value / previous - 1;
  if (Math.abs(change) < 0.0005) return <span class="change">{about("0%", estimated)}</span>;
  const rose = change > 0;
  return (
    <span class={rose === lessIsBetter ? "change worse" : "change better"}>
      <span role="img" aria-label={rose ? "up" : "down"}>
        {rose ? "↑" : "↓"}
      </span>
      {about(change >= 10 ? `${compact(change + 1)}×` : percent(Math.abs(change)), estimated)}
    </span>
  );
}
