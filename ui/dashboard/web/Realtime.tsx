import { useMemo } from "preact/hooks";
import { type Asked, useQuery } from "../api/useQuery";
import type { Realtime } from "../api/web";
import { Chart, TooltipLine } from "../components/Chart";
import { Loaded } from "../components/Loaded";
import type { Drawing } from "../components/plot";
import { Tile } from "../components/Tile";
import { compact, exact, plural } from "../text/numbers";
import { tickLabels } from "../text/time";
import { useScope } from "./scope";

export function useRealtime() {
  const { filters, timezone, include_bots } = useScope();
  return useQuery<Realtime>("/web/realtime", { filters, timezone, include_bots }, { everySeconds: 15 });
}

export function RealtimeTile({ realtime }: { realtime: Asked<Realtime> }) {
  const visitors = realtime.reply?.data.visitors;
  return (
    <Tile
      title="Realtime"
      asked={realtime}
      controls={
        visitors !== undefined && <span class="muted">{plural(visitors, "visitor")} in the last 5 minutes</span>
      }
    >
      <Loaded load={realtime}>{({ data }) => <Minutes minutes={data.minutes} />}</Loaded>
    </Tile>
  );
}

function Minutes({ minutes }: Pick<Realtime["data"], "minutes">) {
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
          <TooltipLine label="Visitors" value={exact(minutes[index]?.visitors ?? 0)} />
          <TooltipLine label="Views" value={exact(minutes[index]?.views ?? 0)} />
        </>
      )}
    />
  );
}
