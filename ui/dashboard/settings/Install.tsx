import { useState } from "preact/hooks";
import { serverAddress } from "../api/http";
import { Copyable } from "../components/Copyable";
import { Tabs } from "../components/Tabs";
import { useProject } from "../state/project";

export function Install() {
  const { name, capture_key: key = "CAPTURE_KEY" } = useProject();
  const ways = [
    {
      title: "Script tag",
      how: "Put this line in the <head> of every page.",
      code: `<script defer src="${serverAddress}/griddle.js" data-key="${key}"></script>`,
    },
    {
      title: "PostHog SDK",
      how: "Keep posthog-js, or any other PostHog SDK, and change only its token and host.",
      code: `posthog.init("${key}", { api_host: "${serverAddress}" });`,
    },
    {
      title: "Import a file",
      how: "Bring in an access log, or events as NDJSON, CSV or Parquet.",
      code: `griddle import --url ${serverAddress} --key WRITE_KEY --project ${name} access.log`,
    },
  ] as const;
  const [chosen, setChosen] = useState<string>(ways[0].title);
  const way = ways.find(({ title }) => title === chosen) ?? ways[0];
  return (
    <>
      <Tabs
        name="Way to send events"
        value={chosen}
        options={ways.map(({ title }) => [title, title])}
        onChange={setChosen}
      />
      <p>{way.how}</p>
      <Copyable name="the snippet" text={way.code} />
    </>
  );
}
