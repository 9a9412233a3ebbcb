// A filter or a sort redraws the rows, and with them the control that was pressed. The browser then
// drops the focus, and a keyboard starts again at the top of the page.

const REGIONS = "section, dialog, form, .controls, main";

const nameOf = (control: Element) => control.role ?? control.ariaLabel ?? control.textContent;

/** Moves lost focus to the region that held it, and from there to the control's replacement once that is drawn. */
export function keepFocus() {
  let last: { control: Element; name: string | null; regions: HTMLElement[] } | undefined;
  let standIn: HTMLElement | undefined;

  addEventListener("focusin", ({ target }) => {
    if (target === standIn || !(target instanceof Element)) return;
    standIn?.removeAttribute("tabindex");
    standIn = undefined;
    last = { control: target, name: nameOf(target), regions: regionsAround(target) };
  });
  addEventListener("pointerdown", ({ target }) => {
    if (!(target instanceof Node && last?.control.contains(target))) last = undefined;
  });

  new MutationObserver(() => {
    const { activeElement, body } = document;
    if (!last || last.control.isConnected || (activeElement !== body && activeElement !== standIn)) return;
    const { control, name, regions } = last;
    const region = regions.find(({ isConnected }) => isConnected);
    if (!region) return;
    const replacement =
      [...region.querySelectorAll<HTMLElement>(control.tagName)].find((each) => nameOf(each) === name) ??
      neighbourIn(region);
    if (!replacement) {
      standIn = region;
      region.tabIndex = -1;
    }
    (replacement ?? region).focus({
      // A wide table in a dialog is drawn again at its left edge, and the sorted column may be far from there.
      preventScroll: region.tagName !== "DIALOG",
    });
  }).observe(document.body, { childList: true, subtree: true });
}

/** Takes the place of a control that is not coming back. A new page is read from its top instead. */
function neighbourIn(region: HTMLElement) {
  if (region.tagName === "MAIN" || region.querySelector("[role=progressbar]")) return null;
  return region.querySelector<HTMLElement>("a, button:enabled, select");
}

/** The innermost comes first. */
function regionsAround(element: Element): HTMLElement[] {
  const region = element.parentElement?.closest<HTMLElement>(REGIONS);
  return region ? [region, ...regionsAround(region)] : [];
}
