// The script tag's options, and what they make of the page's address.

export const script = document.currentScript as HTMLScriptElement;

/** An option is on when its attribute is there, unless it says "false". */
export const isOn = (option: string) => (script.dataset[option] ?? "false") !== "false";

/** A fragment can hold a sign-in token, so it is kept only for apps that route by it. */
const fragment = () => (isOn("hash") ? location.hash : "");

export const currentPage = () => ({
  $current_url: location.origin + location.pathname + location.search + fragment(),
  $pathname: location.pathname + fragment().split("?")[0],
});

/** Listens on the way down, so that a page's stopPropagation hides nothing. */
export const on = <Name extends keyof WindowEventMap>(name: Name, listener: (event: WindowEventMap[Name]) => void) =>
  addEventListener(name, listener, true);

/** Listens on the way up, so after web-vitals has reported. */
export const onHidden = (listener: () => void) =>
  addEventListener("visibilitychange", () => document.hidden && listener());
