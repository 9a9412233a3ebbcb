import { useState } from "preact/hooks";
import { useProject } from "../state/project";
import { messageOf } from "./http";
import type { Paged } from "./people";
import { type Load, useLoad } from "./useLoad";

/** Its reply is the pages so far. */
export interface Pages<Data> extends Load<Data[]> {
  /** Adds the next page. It is missing after the last. */
  more?(): void;
  busy?: boolean;
  moreError?: string;
}

interface Later<Data> {
  /** The first page that these follow. They are dropped when it is replaced. */
  first?: Paged<Data>;
  pages: Paged<Data>[];
  busy?: boolean;
  error?: string;
}

/** Pages through one of the project's routes by cursor: by GET with parameters, by POST with any other request. */
export function usePages<Data>(route: string, request: URLSearchParams | object): Pages<Data> {
  const { name, call, refreshes } = useProject();
  const ask = (cursor?: string, signal?: AbortSignal) => {
    if (!(request instanceof URLSearchParams)) return call<Paged<Data>>("POST", route, { ...request, cursor }, signal);
    const all = new URLSearchParams(request);
    if (cursor) all.set("cursor", cursor);
    return call<Paged<Data>>("GET", `${route}?${all}`, undefined, signal);
  };
  const load = useLoad(JSON.stringify([name, refreshes, route, String(request), request]), (signal) =>
    ask(undefined, signal),
  );
  const [kept, setLater] = useState<Later<Data>>({ pages: [] });
  const first = load.reply;
  if (!first) return { error: load.error, reload: load.reload };

  const later = kept.first === first ? kept : { first, pages: [] };
  const cursor = (later.pages.at(-1) ?? first).next_cursor;
  async function more() {
    if (!cursor || later.busy) return;
    const { pages } = later;
    setLater({ first, pages, busy: true });
    const outcome = await ask(cursor).then(
      (page) => ({ pages: [...pages, page] }),
      (error) => ({ pages, error: messageOf(error) }),
    );
    setLater((present) => (present.first === first ? { first, ...outcome } : present));
  }
  return {
    reply: [first, ...later.pages].map(({ data }) => data),
    reload: load.reload,
    more: cursor ? more : undefined,
    busy: later.busy,
    moreError: later.error,
  };
}
