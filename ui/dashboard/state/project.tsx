import { type ComponentChildren, createContext } from "preact";
import { useContext, useMemo, useState } from "preact/hooks";
import { type Ask, batcher } from "../api/batch";
import type { Call } from "../api/http";
import type { Project } from "../api/types";
import { useSession } from "./session";

interface OpenProject extends Project {
  /** Takes paths under the project. */
  call: Call;
  askTogether: Ask;
  canManage: boolean;
  canExplain: boolean;
  /** Counts the calls of refresh, which asks everything on the screen again. */
  refreshes: number;
  refresh(): void;
}

const Open = createContext<OpenProject>(undefined as never);

export const useProject = () => useContext(Open);

export function ProjectProvider({ project, children }: { project: Project; children: ComponentChildren }) {
  const session = useSession();
  const [refreshes, setRefreshes] = useState(0);
  const open = useMemo(() => {
    const call: Call = (method, path, body, signal) =>
      session.call(method, `/projects/${encodeURIComponent(project.name)}${path}`, body, signal);
    const canManage = session.kind === "admin" || session.kind === "secret";
    return {
      ...project,
      call,
      askTogether: batcher(call),
      canManage,
      canExplain: canManage || session.kind === "read",
      refreshes,
      refresh: () => setRefreshes(refreshes + 1),
    };
  }, [session, project, refreshes]);
  return <Open.Provider value={open}>{children}</Open.Provider>;
}
