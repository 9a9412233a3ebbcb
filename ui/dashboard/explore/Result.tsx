import { useQuery } from "../api/useQuery";
import { Estimated } from "../components/Estimated";
import { IconButton } from "../components/Icon";
import { Empty, Loaded } from "../components/Loaded";
import { asOptions } from "../components/Select";
import { Tabs } from "../components/Tabs";
import { TierBadge } from "../components/TierBadge";
import { navigate, useChoice, useParams } from "../state/url";
import { NONE } from "../text/numbers";
import { measuresIn, type Question } from "./question";
import { chartInterval, ResultChart } from "./ResultChart";
import { downloadResult, ResultTable } from "./ResultTable";

export function Result({ question }: { question: Question }) {
  const { request, groupings, names } = question;
  const asked = useQuery("POST /query", request);
  const whole = asked.reply?.data;
  const shown = measuresIn(question, asked.reply?.meta);
  const [view, setView] = useChoice("view", ["Chart", "Table"]);
  const interval = chartInterval(groupings);
  const charting = view === "Chart" ? interval : undefined;
  const wanted = useParams().get("chart");
  const charted = names.find((name) => name === wanted) ?? names[0] ?? "";

  return (
    <section class="card headline result" aria-label="Result">
      <header>
        {names.map((name) => (
          <button
            type="button"
            class="figure"
            key={name}
            disabled={!charting}
            aria-pressed={charting && name === charted}
            onClick={() => navigate({ chart: name })}
          >
            <span class="label clip" title={name}>
              {name}
            </span>
            <b class={whole || asked.error ? undefined : "pending"}>
              {whole ? shown.label(name, whole.measures) : asked.error && NONE}
            </b>
          </button>
        ))}
      </header>
      <div class={groupings.length > 0 ? "result-body" : undefined}>
        <Loaded load={asked}>
          {({ data }) => {
            if (!data.groups) return null;
            if (data.group_count === 0) return <Empty>No rows here. Try a longer range, or fewer filters.</Empty>;
            if (!charting) return <ResultTable data={data} question={question} shown={shown} />;
            return (
              <ResultChart data={data} groupings={groupings} interval={charting} measure={charted} shown={shown} />
            );
          }}
        </Loaded>
      </div>
      <footer>
        <TierBadge subject="Result" asked={asked} />
        {names.some(shown.isEstimate) && <Estimated />}
        <div class="actions">
          {interval && <Tabs name="View" value={view} options={asOptions(["Chart", "Table"])} onChange={setView} />}
          <IconButton
            icon="download"
            label="Download the result as CSV"
            disabled={!whole}
            onClick={() => asked.reply && downloadResult(asked.reply, question)}
          />
        </div>
      </footer>
    </section>
  );
}
