import { useRef } from "preact/hooks";
import { useProject } from "../state/project";
import type { Question } from "./batch";
import type { Answer } from "./types";
import { type Load, useLoad } from "./useLoad";

export interface Asked<Reply extends Answer = Answer> extends Load<Reply>, Question {}

export interface QueryOptions {
  /** Joins the one batch of everything else that this render asks with it. */
  together?: boolean;
  /** Holds a new question back, as for a tile that is off the screen. */
  wait?: boolean;
  everySeconds?: number;
}

/** Asks one of the project's query routes. */
export function useQuery<Reply extends Answer>(route: string, query: object, options: QueryOptions = {}): Asked<Reply> {
  const { name, call, askTogether, refreshes } = useProject();
  const key = JSON.stringify([name, refreshes, route, query]);
  const released = useRef("");
  if (!options.wait) released.current = key;

  const load = useLoad<Reply>(
    released.current === key ? key : null,
    (signal) => (options.together ? askTogether({ route, query }, signal) : call("POST", route, query, signal)),
    options.everySeconds,
  );
  return { ...load, route, query };
}

/** Reads one of the project's GET routes; null reads nothing. */
export function useGet<Reply>(path: string | null): Load<Reply> {
  const { name, call, refreshes } = useProject();
  return useLoad(path && JSON.stringify([name, refreshes, path]), (signal) =>
    call("GET", path ?? "", undefined, signal),
  );
}
