import type { Band, Percentile, Vital, VitalName } from "../api/types";
import { Change } from "../components/Change";
import { asOptions } from "../components/Select";
import { Tabs } from "../components/Tabs";
import { useChoice } from "../state/url";
import { milliseconds, NONE, percent } from "../text/numbers";
import { ListTile } from "./ListTile";
import { type Column, columnsOf } from "./listing";

const VITALS: [VitalName, string][] = [
  ["lcp", "Largest contentful paint"],
  ["fcp", "First contentful paint"],
  ["inp", "Interaction to next paint"],
  ["cls", "Cumulative layout shift"],
];
const BANDS: Record<Band, string> = { good: "Good", needs_improvement: "Needs improvement", poor: "Poor" };
const PERCENTILES = ["p75", "p90", "p99"] as const;

export function VitalsTile() {
  const [percentile, setPercentile] = useChoice("percentile", PERCENTILES);
  const columns = VITALS.map(
    ([name, label]): Column => ({
      name: `${name}.${percentile}`,
      label,
      short: name.toUpperCase(),
      isMean: true,
      value: (row) => row[name]?.[percentile],
      show: (row) => <Reading name={name} vital={row[name]} percentile={percentile} />,
    }),
  );
  return (
    <ListTile
      id="vitals"
      title="Web vitals"
      class="wide vitals"
      listing={{
        route: "POST /web/vitals",
        query: { percentile: Number(percentile.slice(1)) },
        heading: "Page",
        field: "page",
        label: String,
        columns: [...columnsOf("samples"), ...columns],
        empty: "No web vitals here. The script tag reports them from visitors' browsers.",
      }}
      controls={
        <Tabs name="Percentile" value={percentile} options={asOptions([...PERCENTILES])} onChange={setPercentile} />
      }
      summary={({ overall, previous_overall }) => (
        <div class="gauges">
          {VITALS.map(([name, label]) => (
            <div key={name}>
              <span class="label clip" title={label}>
                {name.toUpperCase()} <span class="muted">{label}</span>
              </span>
              <p>
                <Reading name={name} vital={overall[name]} percentile={percentile} />
                <Change
                  value={overall[name][percentile]}
                  previous={previous_overall?.[name][percentile]}
                  lessIsBetter
                />
              </p>
              <Bands vital={overall[name]} />
            </div>
          ))}
        </div>
      )}
    />
  );
}

function Reading({ name, vital, percentile }: { name: VitalName; vital?: Vital; percentile: Percentile }) {
  const value = vital?.[percentile];
  if (!vital?.band || value == null) return <span class="reading">{NONE}</span>;
  return (
    <span class="reading">
      {name === "cls" ? value.toFixed(3) : milliseconds(value)}
      <i class={`band ${vital.band}`} role="img" aria-label={BANDS[vital.band]} title={BANDS[vital.band]} />
    </span>
  );
}

/** The share of page loads in each band. */
function Bands({ vital }: { vital: Vital }) {
  const bands = (Object.keys(BANDS) as Band[]).filter((band) => vital[band] > 0);
  const words = bands.map((band) => `${BANDS[band]}: ${percent(vital[band] / vital.samples)}`).join(", ");
  return (
    <div class="bands" role="img" aria-label={words} title={words}>
      {bands.map((band) => (
        <i key={band} class={band} style={{ flexGrow: vital[band] }} />
      ))}
    </div>
  );
}
