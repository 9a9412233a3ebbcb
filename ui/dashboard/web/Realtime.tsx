import { useMemo } from "preact/hooks";
import type { Realtime } from "../api/types";
import { type Asked, useQuery } from "../api/useQuery";
import { Chart, TooltipLine } from "../components/Chart";
import { Loaded } from "../components/Loaded";
import type { Drawing } from "../components/plot";
import { Tile } from "../components/Tile";
import { about, compact, plural } from "../text/numbers";
import { tickLabels } from "../text/time";
import { formatMetric, isEstimate, METRICS } from "./metrics";
import { useScope } from "./scope";

export function useRealtime() {
  const { filters, timezone, include_bots } = useScope();
  return useQuery("POST /web/realtime", { filters, timezone, include_bots }, { everySeconds: 15 });
}

export function currentVisitors({ reply }: Asked<Realtime>) {
  const visitors = reply?.data.visitors ?? 0;
  return about(plural(visitors, "visitor"), visitors > 0 && isEstimate(METRICS.visitors, reply?.meta));
}

export function RealtimeTile({ realtime }: { realtime: Asked<Realtime> }) {
  const visitors = realtime.reply?.data.visitors;
  return (
    <Tile
      title="Realtime"
      asked={realtime}
      estimated={isEstimate(METRICS.visitors, realtime.reply?.meta)}
      controls={visitors !== undefined && <span class="muted">{currentVisitors(realtime)} in the last 5 minutes</span>}
    >
      <Loaded load={realtime}>{(reply) => <Minutes {...reply} />}</Loaded>
    </Tile>
  );
}

function Minutes({ data: { minutes }, meta }: Realtime) {
  const drawing = useMemo(
    (): Drawing => ({
      ticks: tickLabels(minutes, "minute"),
      series: [{ look: "bars", color: "--accent", values: minutes.map(({ visitors }) => visitors ?? 0) }],
      formatAxis: compact,
    }),
    [minutes],
  );
  return (
    <Chart
      name="Visitors by minute"
      drawing={drawing}
      tooltip={(index) => (
        <>
          <h3>{drawing.ticks[index]}</h3>
          <TooltipLine label="Visitors" value={formatMetric("visitors", minutes[index]?.visitors, meta)} />
          <TooltipLine label="Views" value={formatMetric("views", minutes[index]?.views, meta)} />
        </>
      )}
    />
  );
}
