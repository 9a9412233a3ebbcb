import { useRef } from "preact/hooks";
import { useProject } from "../state/project";
import type { Question } from "./batch";
import type { BodyOf, ProjectRoute, QueryRoute, ReplyOf, Request } from "./routes";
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
export function useQuery<R extends QueryRoute>(
  route: R,
  query: BodyOf<R>,
  options: QueryOptions = {},
): Asked<ReplyOf<R>> {
  const { name, call, askTogether, refreshes } = useProject();
  const key = JSON.stringify([name, refreshes, route, query]);
  const released = useRef("");
  if (!options.wait) released.current = key;

  const load = useLoad<ReplyOf<R>>(
    released.current === key ? key : null,
    (signal) => (options.together ? askTogether({ route, query }, signal) : call(route, { body: query, signal })),
    options.everySeconds,
  );
  return { ...load, route, query };
}

type GetRoute = Extract<ProjectRoute, `GET ${string}`>;

/** Reads one of the project's GET routes; a null request reads nothing. */
export function useGet<R extends GetRoute>(route: R, request: Request<R> | null = {}): Load<ReplyOf<R>> {
  const { name, call, refreshes } = useProject();
  return useLoad(request && JSON.stringify([name, refreshes, route, request]), (signal) =>
    call(route, { ...request, signal }),
  );
}
