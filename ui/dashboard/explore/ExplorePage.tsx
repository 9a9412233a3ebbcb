import type { Source } from "../api/types";
import { useGet } from "../api/useQuery";
import { Copyable } from "../components/Copyable";
import { IconButton } from "../components/Icon";
import { Empty, Loaded } from "../components/Loaded";
import { asOptions, Select } from "../components/Select";
import { RangePicker } from "../controls/RangePicker";
import { ViewOptions } from "../controls/ViewOptions";
import { useProject } from "../state/project";
import { navigate, useParams } from "../state/url";
import { curl } from "../text/shell";
import { Builder } from "./Builder";
import { useQuestion } from "./question";
import { Result } from "./Result";

export function ExplorePage() {
  const wanted = useParams().get("source") ?? "events";
  const sources = useGet("GET /sources");
  return (
    <>
      <h1 class="unseen">Explore</h1>
      <div class="toolbar">
        <div class="controls">
          <Select
            name="Source"
            value={wanted}
            options={asOptions(sources.reply?.data.map(({ name }) => name) ?? [])}
            onChange={(source) => navigate({ source, measures: "", by: "", filter: [], chart: "" })}
          />
        </div>
        <div class="controls end">
          <IconButton icon="refresh" label="Refresh" onClick={useProject().refresh} />
          <RangePicker />
          <ViewOptions />
        </div>
      </div>
      <Loaded load={sources}>
        {({ data }) => {
          const source = data.find(({ name }) => name === wanted);
          if (source && !source.failure) return <Explorer source={source} />;
          return <Empty>{source?.failure ?? `This project has no source named “${wanted}”.`}</Empty>;
        }}
      </Loaded>
    </>
  );
}

function Explorer({ source }: { source: Source }) {
  const question = useQuestion(source);
  return (
    <div class="stack explore">
      <Builder question={question} />
      <Result question={question} />
      <section class="card padded" aria-label="Request">
        <h2>Ask it from your own code</h2>
        <Copyable name="the request as curl" text={curl(useProject().name, "/query", question.request)} />
      </section>
    </div>
  );
}
