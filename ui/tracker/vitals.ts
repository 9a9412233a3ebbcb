// Web vitals, as one event when the page is first hidden: only then are CLS and INP known.
import { onCLS, onFCP, onINP, onLCP } from "web-vitals";
import { capture, type Properties } from "./capture";
import { currentPage, on, onHidden } from "./page";

export function trackVitals() {
  // Vitals describe a load, so they belong to the page that was loaded, wherever a single-page app has gone since.
  let loaded = currentPage();
  let pending: Properties | undefined;
  const seen = new Set<string>();

  for (const observe of [onCLS, onFCP, onINP, onLCP]) {
    observe(({ id, name, value }) => {
      if (!seen.has(id)) pending = { ...pending, [`$web_vitals_${name}_value`]: value };
      seen.add(id);
    });
  }
  on("pageshow", (event) => {
    if (event.persisted) loaded = currentPage();
  });
  onHidden(() => {
    if (pending) capture("$web_vitals", { ...loaded, ...pending });
    pending = undefined;
  });
}
