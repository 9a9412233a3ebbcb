import type { Key } from "../api/types";

const EFFECTS: Partial<Record<Key["kind"], string>> = {
  capture: "Events from the sites and apps that hold it are refused from now on, and are lost.",
  write: "The programs that hold it can send no more data.",
  read: "The people and programs that hold it can read no more.",
  secret: "It stops working at once, and so do the tenant tokens that it minted.",
  share: "Whoever has the link can no longer open the dashboard.",
};

export const effectOfRevoking = ({ kind }: Key) => EFFECTS[kind] ?? "";

/** What else is worth a second thought. `ownID` is that of the key which this page is signed in with. */
export function warningsOnRevoking(key: Key, all: Key[], ownID?: string) {
  // A key that has been rotated is about to end.
  const isLast = !all.some(({ id, kind, expires_at }) => id !== key.id && kind === key.kind && !expires_at);
  return [
    key.id === ownID && "You are signed in with this key, and will be signed out.",
    isLast &&
      key.kind === "capture" &&
      "This is the last capture key. No site can send events until you create another and put it in your pages.",
    isLast && key.kind === "secret" && "This is the last secret key. Only the admin key can create another.",
  ].filter((warning) => warning !== false);
}
