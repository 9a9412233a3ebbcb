// Who the visitor is, and whether to count them. Any use of localStorage throws where the browser blocks it.
import { isOn } from "./page";

const IDLE_LIMIT_MS = 30 * 60_000;
const SESSION_LIMIT_MS = 24 * 60 * 60_000;

type Stored = [device?: string, session?: string, started?: number, lastActive?: number];

/** crypto.randomUUID gives version 4, and only on https. */
export function uuidV7() {
  const time = Date.now().toString(16).padStart(12, "0");
  let digit = 0;
  return "tttttttt-tttt-7xxx-yxxx-xxxxxxxxxxxx".replace(/[txy]/g, (kind) => {
    const random = (crypto.getRandomValues(new Uint8Array(1))[0] as number) & 15;
    return kind === "t" ? time.charAt(digit++) : (kind === "x" ? random : (random & 3) | 8).toString(16);
  });
}

function readStored(): Stored {
  try {
    return [...JSON.parse(localStorage.griddle)] as Stored;
  } catch {
    return [];
  }
}

/** Reads storage for every event, so that tabs share one session. */
export function identify() {
  if (!isOn("cookieless")) {
    const now = Date.now();
    let [device = uuidV7(), session, started = 0, lastActive = 0] = readStored();
    if (now - lastActive > IDLE_LIMIT_MS || now - started > SESSION_LIMIT_MS) {
      session = uuidV7();
      started = now;
    }
    try {
      localStorage.griddle = JSON.stringify([device, session, started, now]);
      return { distinct_id: device, $device_id: device, $session_id: session };
    } catch {
      // An id that cannot be kept would make a new visitor of every event.
    }
  }
  return { distinct_id: "$posthog_cookieless", $cookieless_mode: true };
}

/** The fragments are for phones, which have no console. */
export function isIgnored() {
  try {
    if (location.hash === "#griddle-ignore") localStorage.griddle_ignore = true;
    if (location.hash === "#griddle-count") delete localStorage.griddle_ignore;
    return localStorage.griddle_ignore === "true";
  } catch {
    return false;
  }
}
