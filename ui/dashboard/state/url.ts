// The address is the only store of what is on the screen, so links, reloads and the back button all work.
import { createContext } from "preact";
import { useContext, useLayoutEffect, useState } from "preact/hooks";

/** Parameters to set. An empty or missing value removes one. */
export type Changes = Record<string, string | string[] | undefined>;

export const Params = createContext(new URLSearchParams());

export const useParams = () => useContext(Params);

/** One parameter out of a fixed set, the first of which is the default. */
export function useChoice<Choice extends string>(name: string, choices: readonly [Choice, ...Choice[]]) {
  const given = useParams().get(name);
  const choose = (choice: string) => navigate({ [name]: choice === choices[0] ? undefined : choice });
  return [choices.find((choice) => choice === given) ?? choices[0], choose] as const;
}

export function useAddress() {
  const [params, setParams] = useState(() => new URLSearchParams(location.search));
  useLayoutEffect(() => {
    const read = () => setParams(new URLSearchParams(location.search));
    addEventListener("popstate", read);
    return () => removeEventListener("popstate", read);
  }, []);
  return params;
}

/** The present address with those changes. It keeps the fragment, which holds a share link's key. */
export function hrefWith(changes: Changes, base = location.search) {
  const params = new URLSearchParams(base);
  for (const [name, values] of Object.entries(changes)) {
    params.delete(name);
    for (const value of [values ?? []].flat()) if (value) params.append(name, value);
  }
  return `?${params}${location.hash}`;
}

/** An address with nothing but those parameters. */
export const hrefOf = (params: Changes) => hrefWith(params, "");

export function go(href: string, how: "pushState" | "replaceState" = "pushState") {
  if (href === location.search + location.hash) return;
  history[how](null, "", href);
  dispatchEvent(new PopStateEvent("popstate"));
}

export const navigate = (changes: Changes) => go(hrefWith(changes));

/** For changes too small to be a step back, such as a letter typed. */
export const amend = (changes: Changes) => go(hrefWith(changes), "replaceState");
