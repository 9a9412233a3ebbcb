import { useLayoutEffect } from "preact/hooks";
import type { Explored } from "../api/types";
import { useGet, useQuery } from "../api/useQuery";
import { Link } from "../components/Link";
import { Install } from "../settings/Install";
import { RefusedHostnames, useRefusedHostnames } from "../settings/RefusedHostnames";
import { useProject } from "../state/project";
import { hrefOf } from "../state/url";
import { exact, plural } from "../text/numbers";

const BY_NAME = { field: "event", limit: 5 };

/** Counts every event that the project holds, by name. */
export const ALL_EVENTS = { source: "events", range: "all", include_bots: true, group_by: [BY_NAME] };

export const countOf = ({ data }: Explored) => Number(data.measures.count);

/** Stands in for the tiles until there is an event. */
export function FirstEvent() {
  const { name, refresh } = useProject();
  const { reply, error } = useQuery("POST /query", ALL_EVENTS, { everySeconds: 2 });
  const refused = useRefusedHostnames(2);
  const hasUsage = Boolean(useGet("GET /usage/metrics").reply?.data.length);
  const arrived = reply !== undefined && countOf(reply) > 0;
  useLayoutEffect(() => {
    if (arrived) refresh();
  }, [arrived]);

  return (
    <div class="card padded narrow">
      <h1>Send {name} its first view</h1>
      <Install />
      <RefusedHostnames {...refused} />
      {refused.hostnames.length === 0 && (
        <p class={error ? "problem" : "live"} role="status">
          {error ?? "Waiting for it. The dashboard opens as soon as it arrives."}
        </p>
      )}
      {hasUsage && (
        <Link class="link" href={hrefOf({ project: name, page: "usage" })}>
          Its usage records are on the Usage page
        </Link>
      )}
    </div>
  );
}

/** Leads the page of a project that has events, none of which is a view. `viewed` says that one has come since. */
export function NoViews({ events, viewed }: { events: Explored; viewed: boolean }) {
  const { name, canManage, refresh } = useProject();
  const { groups = [], group_count = 0 } = events.data;
  const names = groups.map(({ key, measures }) => `${key} (${exact(Number(measures.count))})`).join(", ");
  useLayoutEffect(() => {
    if (viewed) refresh();
  }, [viewed]);

  const by = JSON.stringify([{ field: BY_NAME.field, limit: 100 }]);
  return (
    <section class="card padded wide" aria-label="Events">
      <div>
        <h2>
          {name} has {plural(countOf(events), "event")}, and no views yet
        </h2>
        <p class="muted">
          <bdi>{names}</bdi>
          {group_count > groups.length && " and more"}. Visitors and sessions are counted from views. A goal puts any
          other event on this page.
        </p>
      </div>
      <div class="controls">
        <Link class="button primary" href={hrefOf({ project: name, page: "explore", range: "all", by })}>
          Explore the events
        </Link>
        {canManage && (
          <Link class="button" href={hrefOf({ project: name, page: "settings", section: "goals" })}>
            Add a goal
          </Link>
        )}
        {canManage && (
          <Link class="button" href={hrefOf({ project: name, page: "settings", section: "install" })}>
            Send views
          </Link>
        )}
      </div>
    </section>
  );
}
