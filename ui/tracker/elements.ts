// Describes a clicked element without anything that a visitor typed.

export const CONTROLS = "a,button,summary,[role=button],[role=link],[role=tab],[role=menuitem]";
export const FIELDS = "input,select,textarea,label,[contenteditable]";

const MAX_DEPTH = 10;
const MAX_TEXT = 100;
/** E-mail addresses, and numbers as long as those of cards, accounts and phones. */
const SENSITIVE = /@|(\d[ ().-]*){7}/;

const attribute = (name: string, value?: string | number | false | null) =>
  value ? `${name}="${`${value}`.replace(/["\\]/g, "\\$&")}"` : "";

/** Only a control's own caption counts: other text is the page's content, and may be the visitor's. */
function caption(element: HTMLElement) {
  const text =
    element.matches(CONTROLS) &&
    !element.isContentEditable &&
    !element.querySelector(`${FIELDS},[data-griddle-ignore]`) &&
    // biome-ignore lint/performance/useDomNodeTextContent: hidden text must stay out
    (element.innerText || element.ariaLabel)?.replace(/\s+/g, " ").trim();
  return text && !SENSITIVE.test(text) && text.slice(0, MAX_TEXT);
}

function describe(element: Element, depth: number) {
  const href = element.getAttribute("href")?.split(/[?#]/)[0];
  return (
    `${[element.localName, ...[...element.classList].sort()].join(".").replace(/"/g, "")}:` +
    attribute("attr__id", element.getAttribute("id")) +
    attribute("href", href && !SENSITIVE.test(href) && href) +
    attribute("nth-child", [...(element.parentNode?.children ?? [])].indexOf(element) + 1) +
    attribute("text", !depth && caption(element as HTMLElement))
  );
}

/** PostHog's chain: the element, then its ancestors. */
export const elementsChain = (path: Element[]) => path.slice(0, MAX_DEPTH).map(describe).join(";");
