// Clicks on controls, and the two signs of frustration: clicking again and again, and a click that does nothing.
import { capture, type Properties } from "./capture";
import { CONTROLS, elementsChain, FIELDS } from "./elements";
import { on } from "./page";
import { page } from "./views";

const RAGE_CLICKS = 3;
const RAGE_GAP_MS = 1000;
const RAGE_DISTANCE = 30;
const DEAD_AFTER_MS = 2500;
/** Answers to a click that need not change the document. */
const ANSWERS = ["scroll", "submit", "invalid", "reset", "input", "toggle", "play", "pause", "pagehide"] as const;

let previous: MouseEvent | undefined;
let streak = 0;
let answers = 0;

const countAnswer = () => answers++;

function completesRage(click: MouseEvent) {
  const continues =
    previous &&
    click.timeStamp - previous.timeStamp < RAGE_GAP_MS &&
    Math.hypot(click.x - previous.x, click.y - previous.y) < RAGE_DISTANCE;
  previous = click;
  streak = continues ? streak + 1 : 1;
  return streak === RAGE_CLICKS;
}

function watchForAnswer(click: MouseEvent, element: Element, href: string | undefined, properties: Properties) {
  const answersBefore = answers;
  const pageBefore = page;
  const observer = new MutationObserver(() => {
    countAnswer();
    observer.disconnect();
  });
  for (const root of [document, element.getRootNode()]) {
    observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
  }
  setTimeout(() => {
    observer.disconnect();
    const followedLink = href && !click.defaultPrevented;
    if (answers === answersBefore && page === pageBefore && !followedLink) capture("$dead_click", properties);
  }, DEAD_AFTER_MS);
}

function onClick(click: MouseEvent) {
  const path = click.composedPath().filter((node) => node instanceof Element);
  // An icon inside a button stands for the button.
  const control = path.findIndex((node) => node.matches(`${CONTROLS},${FIELDS}`));
  const chain = path.slice(Math.max(control, 0));
  const [element] = chain;
  // A script's clicks are not the visitor's.
  if (!element || !click.isTrusted || path.some((node) => node.matches("[data-griddle-ignore]"))) return;

  const { href, host } = element as Partial<HTMLAnchorElement>;
  const properties = { $event_type: "click", $elements_chain: elementsChain(chain) };
  if (click.button > 1 || (click.button && !href)) return;
  if (control >= 0) {
    capture("$autocapture", { ...properties, $external_click_url: host && host !== location.host ? href : undefined });
  }
  // Fields take repeated clicks, and answer without changing the document.
  if (element.matches(FIELDS)) return;
  const looksClickable = control >= 0 || getComputedStyle(element).cursor === "pointer";
  const selectsText = !looksClickable && `${getSelection()}`.trim();
  if (completesRage(click) && !selectsText) capture("$rageclick", properties);
  if (looksClickable) watchForAnswer(click, element, href, properties);
}

export function trackClicks() {
  on("click", onClick);
  on("auxclick", onClick);
  for (const name of ANSWERS) on(name, countAnswer);
  // Not captured, this is only the window's own: a dialog or another window has opened.
  addEventListener("blur", countAnswer);
}
