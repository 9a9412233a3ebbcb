import { type ComponentChildren, createContext } from "preact";
import { useContext, useLayoutEffect, useMemo, useState } from "preact/hooks";
import { type Ask, batcher } from "../api/batch";
import type { Call } from "../api/http";
import type { ProjectRoute } from "../api/routes";
import type { Project } from "../api/types";
import { today } from "../text/time";
import { knownZone } from "../text/zones";
import { useSession } from "./session";
import { useParams } from "./url";

interface OpenProject extends Project {
  call: Call<ProjectRoute>;
  askTogether: Ask;
  canManage: boolean;
  canExplain: boolean;
  /** Counts the calls of refresh, which asks everything on the screen again. */
  refreshes: number;
  refresh(): void;
  /** The end of the minute in which the screen was last asked for. It is the same for every tile. */
  now: string;
}

const Open = createContext<OpenProject>(undefined as never);

export const useProject = () => useContext(Open);

export function ProjectProvider({ project, children }: { project: Project; children: ComponentChildren }) {
  const session = useSession();
  const [refreshes, setRefreshes] = useState(0);
  const params = useParams();
  const refresh = () => setRefreshes((count) => count + 1);
  useNewDay(params.get("timezone") ?? project.timezone, refresh);
  const now = useMemo(() => new Date(Math.ceil(Date.now() / 6e4) * 6e4).toISOString(), [params, refreshes]);
  const open = useMemo(() => {
    const call = session.callerIn(project.name);
    const canManage = session.kind === "admin" || session.kind === "secret";
    return {
      ...project,
      call,
      askTogether: batcher(call),
      canManage,
      canExplain: canManage || session.kind === "read",
      refreshes,
      refresh,
      now,
    };
  }, [session, project, refreshes, now]);
  return <Open.Provider value={open}>{children}</Open.Provider>;
}

/** A page that is left open would otherwise show yesterday's numbers under "Today". */
function useNewDay(zone: string, listener: () => void) {
  useLayoutEffect(() => {
    if (!knownZone(zone)) return;
    let day = today(zone);
    const check = () => {
      if (document.hidden || day === today(zone)) return;
      day = today(zone);
      listener();
    };
    const timer = setInterval(check, 10_000);
    document.addEventListener("visibilitychange", check);
    return () => {
      clearInterval(timer);
      document.removeEventListener("visibilitychange", check);
    };
  }, [zone]);
}
