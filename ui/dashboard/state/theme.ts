import { useLayoutEffect, useState } from "preact/hooks";
import { recall, remember } from "./storage";

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const root = document.documentElement;

const systemTheme = () => (systemIsDark.matches ? "dark" : "light");

function show(theme: string) {
  root.dataset.theme = theme;
  dispatchEvent(new Event("themechange"));
}

export const applyTheme = () => show(recall("theme") ?? systemTheme());

systemIsDark.addEventListener("change", applyTheme);

/** Choosing the system's own theme goes back to following the system. */
export function switchTheme() {
  const theme = root.dataset.theme === "dark" ? "light" : "dark";
  remember("theme", theme === systemTheme() ? null : theme);
  show(theme);
}

export function useTheme() {
  const [theme, setTheme] = useState(root.dataset.theme);
  useLayoutEffect(() => {
    const read = () => setTheme(root.dataset.theme);
    addEventListener("themechange", read);
    return () => removeEventListener("themechange", read);
  }, []);
  return theme;
}
