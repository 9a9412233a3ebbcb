import { ApiError, type Call, type Problem } from "./http";

export interface Question {
  route: string;
  query: object;
}

interface Waiting {
  question: Question;
  signal: AbortSignal;
  resolve(reply: unknown): void;
  reject(error: unknown): void;
}

export type Ask = <Reply>(question: Question, signal: AbortSignal) => Promise<Reply>;

/** Sends the questions of one render as one /batch, so that their numbers come from one state of the data. */
export function batcher(call: Call): Ask {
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
      const questions = batch.map(({ question }) => question);
      const replies = await call<{ error?: Problem }[]>("POST", "/batch", questions, unwanted.signal);
      for (const [i, { resolve, reject }] of batch.entries()) {
        const problem = replies[i]?.error;
        if (problem) reject(new ApiError(problem));
        else resolve(replies[i]);
      }
    } catch (error) {
      for (const { reject } of batch) reject(error);
    }
  }

  return <Reply>(question: Question, signal: AbortSignal) =>
    new Promise<Reply>((resolve, reject) => {
      if (waiting.push({ question, signal, resolve, reject }) === 1) setTimeout(flush);
    });
}
