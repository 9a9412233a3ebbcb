import type { Settings } from "../api/types";
import { useLoad } from "../api/useLoad";
import { Form } from "../components/Form";
import { useProject } from "../state/project";
import { isOutsider, useSession } from "../state/session";
import { plural } from "../text/numbers";
import { ago } from "../text/time";

const MOST_LISTED = 5;

/** The sites whose events have been turned away lately. */
export function useRefusedHostnames(everySeconds?: number) {
  const { name, call, refreshes } = useProject();
  const { reply, reload } = useLoad(
    isOutsider(useSession().kind) ? null : JSON.stringify([name, refreshes]),
    (signal) => call("GET /refused_hostnames", { signal }),
    everySeconds,
  );
  return { hostnames: reply?.data ?? [], reload };
}

interface Props extends ReturnType<typeof useRefusedHostnames> {
  onAllowed?(settings: Settings): void;
}

export function RefusedHostnames({ hostnames, reload, onAllowed }: Props) {
  const { call, canManage } = useProject();
  if (hostnames.length === 0) return null;

  async function allow(hostname: string) {
    const { allowed_hostnames } = await call("GET /settings");
    // An empty list allows every site, and one name in it would shut out the rest.
    if (allowed_hostnames.length > 0) {
      const change = { allowed_hostnames: [...allowed_hostnames, hostname], expected: { allowed_hostnames } };
      const settings = await call("PATCH /settings", { body: change });
      onAllowed?.(settings);
    }
    reload();
  }

  return (
    <div class="inset stack refused" role="status">
      <p class="problem">
        Events are being refused, as these sites are not among the allowed hostnames.
        {!canManage && " Whoever has the project's secret key can allow them in Settings."}
      </p>
      <ul class="items">
        {hostnames.slice(0, MOST_LISTED).map(({ hostname, count, last_time }) => (
          <li key={hostname}>
            <div>
              <b>{hostname}</b>
              <p class="muted">
                {plural(count, "refusal")}, the latest {ago(last_time)}
              </p>
            </div>
            {canManage && <Form action="Allow" subject={hostname} onSubmit={() => allow(hostname)} />}
          </li>
        ))}
      </ul>
    </div>
  );
}
