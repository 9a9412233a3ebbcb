import type { NewKey } from "../api/types";

/** The kinds of key that a project holds, and what each is for. */
export const KEY_KINDS: Record<NewKey["kind"], string> = {
  capture: "public, sends events",
  write: "sends any data",
  read: "only reads",
  secret: "does everything in the project",
};
