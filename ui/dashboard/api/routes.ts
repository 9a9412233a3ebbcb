import type { Routes } from "./generated";
import type { Answer } from "./types";

/** A method and a path, such as "GET /goals". A path that does not start with /v1 is under the project's. */
export type Route = keyof Routes;

export type ServerRoute = Extract<Route, `${string} /v1/${string}`>;
export type ProjectRoute = Exclude<Route, ServerRoute>;

export type BodyOf<R extends Route> = Routes[R]["body"];
export type ReplyOf<R extends Route> = Routes[R]["reply"];

export type RouteGiving<Reply> = { [R in ProjectRoute]: ReplyOf<R> extends Reply ? R : never }[ProjectRoute];

/** The routes that ask the ladder a question, and so can be in a batch. */
export type QueryRoute = Extract<RouteGiving<Answer>, `POST ${string}`>;

export interface Request<R extends Route> {
  /** Takes the place of {id} in the path. */
  id?: string;
  params?: Routes[R]["params"];
  body?: BodyOf<R>;
  signal?: AbortSignal;
}

export function parseRoute(route: Route) {
  const [method, path = ""] = route.split(" ");
  return { method, path };
}
