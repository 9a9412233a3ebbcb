import { createContext } from "preact";
import { useContext, useLayoutEffect, useState } from "preact/hooks";
import { type Call, caller, messageOf } from "../api/http";
import type { Identity } from "../api/types";
import { recall, remember } from "./storage";

export interface Session extends Identity {
  call: Call;
  /** Reads the projects again, after a change to them. */
  reload(): Promise<void>;
  signOut(): void;
}

export const SignedIn = createContext<Session>(undefined as never);

export const useSession = () => useContext(SignedIn);

const setFragment = (fragment: string) =>
  history.replaceState(null, "", location.pathname + location.search + fragment);

const linkedKey = () => new URLSearchParams(location.hash.slice(1)).get("key");

/** Links that are handed to outsiders keep their key, so that they can be bookmarked and never displace a sign-in. */
const livesInLink = ({ kind }: Identity) => kind === "share" || kind === "token";

/** Signs in with the key in the link, or else the one that this browser remembers. */
export function useSignIn() {
  const [state, setState] = useState<{ session?: Session; problem?: string } | "checking">("checking");

  async function signIn(key: string) {
    const identity = await caller(key)<Identity>("GET", "/me");
    if (identity.kind === "capture" || identity.kind === "write") {
      throw new Error(`A ${identity.kind} key only sends data. Use a read, secret or admin key.`);
    }
    if (livesInLink(identity)) setFragment(`#${new URLSearchParams({ key })}`);
    else remember("key", key);

    const signOut = (problem?: string) => {
      if (recall("key") === key) remember("key", null);
      setFragment("");
      setState({ problem });
    };
    const session = { ...identity, call: caller(key, signOut), reload: () => signIn(key), signOut: () => signOut() };
    setState({ session });
  }

  useLayoutEffect(() => {
    const start = () => {
      const key = linkedKey() ?? recall("key");
      setFragment("");
      if (key) signIn(key).catch((error) => setState({ problem: messageOf(error) }));
      else setState({});
    };
    start();
    addEventListener("hashchange", start);
    return () => removeEventListener("hashchange", start);
  }, []);

  return [state, signIn] as const;
}
