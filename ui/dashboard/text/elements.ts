const unescaped = (text = "") => text.replace(/\\(["\\])/g, "$1");

/** Names the clicked element of a chain, which is `tag.class:name="value"…;` for it and then each ancestor. */
export function elementLabel(chain: string) {
  const [, selector, attributes = ""] = /^([^"=;]+):((?:[\w-]+="(?:[^"\\]|\\.)*")*)/s.exec(chain) ?? [];
  if (!selector) return chain;
  const found = new Map(
    [...attributes.matchAll(/([\w-]+)="((?:[^"\\]|\\.)*)"/gs)].map(([, name, value]) => [name, unescaped(value)]),
  );
  const id = found.get("attr__id") ?? found.get("attr_id");
  const [text, href] = [found.get("text"), found.get("href")];
  const element = id ? `${selector.split(".")[0]}#${id}` : selector;
  return [text && `“${text}”`, element, href && `→ ${href}`].filter(Boolean).join(" ");
}
