import { ApiError, type Call } from "./http";
import { type BodyOf, type ProjectRoute, parseRoute, type QueryRoute, type ReplyOf } from "./routes";

export interface Question<R extends QueryRoute = QueryRoute> {
  route: R;
  query: BodyOf<R>;
}

interface Waiting {
  question: Question;
  signal: AbortSignal;
  resolve(reply: unknown): void;
  reject(error: unknown): void;
}

export type Ask = <R extends QueryRoute>(question: Question<R>, signal: AbortSignal) => Promise<ReplyOf<R>>;

/** Sends the questions of one render as one /batch, so that their numbers come from one state of the data. */
export function batcher(call: Call<ProjectRoute>): Ask {
  let waiting: Waiting[] = [];

  async function flush() {
    const batch = waiting.filter(({ signal }) => !signal.aborted);
    waiting = [];
    if (batch.length === 0) return;

    const unwanted = new AbortController();
    for (const { signal } of batch) {
      signal.addEventListener("abort", () => batch.every((each) => each.signal.aborted) && unwanted.abort());
    }
    try {
      const body = batch.map(({ question: { route, query } }) => ({ route: parseRoute(route).path, query }));
      const replies = await call("POST /batch", { body, signal: unwanted.signal });
      for (const [i, { resolve, reject }] of batch.entries()) {
        const reply = replies[i];
        if (reply && "error" in reply) reject(new ApiError({ status: 500, ...reply.error }));
        else resolve(reply);
      }
    } catch (error) {
      for (const { reject } of batch) reject(error);
    }
  }

  return (question, signal) =>
    new Promise((resolve, reject) => {
      if (waiting.push({ question, signal, resolve, reject }) === 1) setTimeout(flush);
    });
}
