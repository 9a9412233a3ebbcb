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
let answersAtPress = -1;

const countAnswer = () => answers++;

/** It stops at the first change, so a busy page pays for it once a press. */
const changes = new MutationObserver(() => {
  countAnswer();
  changes.disconnect();
});

function completesRage(click: MouseEvent) {
  const continues =
    previous &&
    click.timeStamp - previous.timeStamp < RAGE_GAP_MS &&
    Math.hypot(click.x - previous.x, click.y - previous.y) < RAGE_DISTANCE;
  previous = click;
  streak = continues ? streak + 1 : 1;
  return streak === RAGE_CLICKS;
}

/** Starts at the press, because many menus open before the click. */
function watchForAnswer(press: Event) {
  answersAtPress = answers;
  for (const root of [document, (press.composedPath()[0] as Node).getRootNode()]) {
    changes.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
  }
}

function reportIfDead(click: MouseEvent, href: string | undefined, properties: Properties) {
  const answersBefore = answersAtPress;
  const pageBefore = page;
  setTimeout(() => {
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
  // Of the other buttons, only the middle one does anything: it opens a link.
  if (click.button > (href ? 1 : 0)) return;
  const properties = { $event_type: "click", $elements_chain: elementsChain(chain) };
  if (control >= 0) {
    capture("$autocapture", { ...properties, $external_click_url: host && host !== location.host ? href : undefined });
  }
  // Fields take repeated clicks, and answer without changing the document. The keyboard has no place or count.
  if (element.matches(FIELDS) || !click.detail) return;
  const looksClickable = control >= 0 || getComputedStyle(element).cursor === "pointer";
  const selectsText = !looksClickable && `${getSelection()}`.trim();
  if (completesRage(click) && !selectsText) capture("$rageclick", properties);
  if (looksClickable) reportIfDead(click, href, properties);
}

export function trackClicks() {
  on("pointerdown", watchForAnswer);
  on("click", onClick);
  on("auxclick", onClick);
  for (const name of ANSWERS) on(name, countAnswer);
  // Not captured, this is only the window's own: a dialog or another window has opened.
  addEventListener("blur", countAnswer);
}
