import type { Meta, Realtime } from "../api/types";
import type { Asked } from "../api/useQuery";
import { Check } from "../components/Form";
import { IconButton } from "../components/Icon";
import { RangePicker } from "../controls/RangePicker";
import { ViewOptions } from "../controls/ViewOptions";
import { useProject } from "../state/project";
import { navigate } from "../state/url";
import { ComparePicker } from "./ComparePicker";
import { FilterBar } from "./FilterBar";
import { currentVisitors } from "./Realtime";
import { useScope } from "./scope";

export function Toolbar({ realtime, meta }: { realtime: Asked<Realtime>; meta?: Meta }) {
  const bots = Boolean(useScope().include_bots);
  const visitors = realtime.reply?.data.visitors;
  return (
    <div class="toolbar">
      <div class="controls">
        <FilterBar />
        {visitors !== undefined && (
          <span class={visitors ? "live" : "live idle"} title="With a view in the last 5 minutes">
            {currentVisitors(realtime)} now
          </span>
        )}
      </div>
      <div class="controls end">
        <IconButton icon="refresh" label="Refresh" onClick={useProject().refresh} />
        <RangePicker answered={meta} />
        <ComparePicker answered={meta?.previous} />
        <ViewOptions note={bots ? "with bots" : undefined}>
          <Check checked={bots} onChange={(checked) => navigate({ include_bots: checked ? "1" : "" })}>
            Include bots
          </Check>
        </ViewOptions>
      </div>
    </div>
  );
}
