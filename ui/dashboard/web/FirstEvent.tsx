import { useLayoutEffect } from "preact/hooks";
import { useQuery } from "../api/useQuery";
import type { Numbers, Reply } from "../api/web";
import { Install } from "../settings/Install";
import { useProject } from "../state/project";

/** Stands in for the tiles until `query` finds a view. */
export function FirstEvent({ query }: { query: object }) {
  const { name, refresh } = useProject();
  const { reply, error } = useQuery<Reply<Numbers>>("/web/overview", query, { everySeconds: 2 });
  const arrived = Boolean(reply?.data.views);
  useLayoutEffect(() => {
    if (arrived) refresh();
  }, [arrived]);

  return (
    <div class="card padded narrow">
      <h1>Send {name} its first view</h1>
      <Install />
      <p class={error ? "problem" : "live"} role="status">
        {error ?? "Waiting for it. The dashboard opens as soon as it arrives."}
      </p>
    </div>
  );
}
