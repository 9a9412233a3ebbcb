// The script tag. See docs/guides/script-tag.md.
import { capture, flush, type Properties } from "./capture";
import { trackClicks } from "./clicks";
import { trackErrors } from "./errors";
import { onHidden, script } from "./page";
import { trackViews } from "./views";
import { trackVitals } from "./vitals";

type Call = [name: string, properties?: Properties];

declare global {
  interface Window {
    /** Until the script has loaded, this is the page's own stub, which keeps its calls in q. */
    griddle?: ((...call: Call) => void) & { q?: Call[]; loaded?: boolean };
  }
  interface Document {
    prerendering?: boolean;
  }
}

function customEvent(...[name, properties]: Call) {
  try {
    capture(name, properties);
  } catch (error) {
    console.warn("griddle:", error);
  }
}

function start() {
  // A tag that is on the page twice counts once.
  if (window.griddle?.loaded) return;
  const early = window.griddle?.q ?? [];
  window.griddle = Object.assign(customEvent, { loaded: true });
  trackViews();
  trackClicks();
  trackErrors();
  trackVitals();
  // Browsers differ in which of the two comes last.
  onHidden(flush);
  addEventListener("pagehide", flush);
  for (const call of early) customEvent(...call);
}

if (!script.dataset.key) console.warn("griddle: the script tag needs data-key");
else if (document.prerendering) document.addEventListener("prerenderingchange", start);
else start();
