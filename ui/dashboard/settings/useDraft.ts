import { useLayoutEffect, useState } from "preact/hooks";
import { hasStatus } from "../api/http";
import type { Settings } from "../api/types";
import { useProject } from "../state/project";
import { useSession } from "../state/session";

export interface SettingProps {
  /** The latest that this page has read. */
  settings: Settings;
  onRead(settings: Settings): void;
}

type Value = Settings[keyof Settings];

const same = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);
const lacking = (list: unknown[]) => (item: unknown) => !list.some((other) => same(other, item));

/** Carries an edit of `base` over to `theirs`. A list keeps what either side added, and drops what either removed. */
function merged(base: Value, mine: Value, theirs: Value) {
  if (same(base, mine)) return theirs;
  if (!Array.isArray(base) || !Array.isArray(mine) || !Array.isArray(theirs)) return mine;
  const removedByMe = base.filter(lacking(mine));
  const all: unknown[] = theirs.filter(lacking(removedByMe));
  for (const [i, item] of mine.entries()) {
    if (!lacking([...base, ...all])(item)) continue;
    // What was added at the end stays there, and anything else stays before the item that it preceded.
    const next = mine.slice(i + 1).find((later) => !lacking(all)(later));
    const place = all.findIndex((other) => same(other, next));
    all.splice(place < 0 ? all.length : place, 0, item);
  }
  return all;
}

const CONFLICT = "This was changed elsewhere since you opened the page, so nothing was saved.";

/** One form's edit of some settings. Saving it never undoes a change that the form has not shown. */
export function useDraft<Name extends keyof Settings>({ settings, onRead }: SettingProps, ...names: Name[]) {
  type Part = Pick<Settings, Name>;
  const { call } = useProject();
  const { reload } = useSession();
  const partOf = (value: (name: Name) => unknown, only = names) =>
    Object.fromEntries(only.map((name) => [name, value(name)])) as Part;
  const latest = partOf((name) => settings[name]);
  const [{ base, draft }, setState] = useState({ base: latest, draft: latest });

  useLayoutEffect(() => {
    setState((old) => ({
      base: latest,
      draft: partOf((name) => merged(old.base[name], old.draft[name], latest[name])),
    }));
  }, [JSON.stringify(latest)]);

  const edited = (values: Part) => names.filter((name) => !same(values[name], base[name]));
  const changeTo = (values: Part): Partial<Part> => partOf((name) => values[name], edited(values));

  async function save(values = draft) {
    try {
      const expected = partOf((name) => base[name], edited(values));
      onRead(await call("PATCH /settings", { body: { ...changeTo(values), expected } }));
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
      const theirs = await call("GET /settings");
      onRead(theirs);
      const now = edited(values).map((name) => theirs[name]);
      throw new Error(
        now.some(Array.isArray)
          ? `${CONFLICT} Both changes are now shown together. Check them, and save again.`
          : `${CONFLICT} It is now ${now.map((value) => value || "for ever").join(" and ")}. Save again to replace that.`,
      );
    }
    await reload();
  }

  return {
    base,
    draft,
    change: changeTo(draft),
    unsaved: edited(draft).length > 0,
    edit: (change: Partial<Part>) => setState((old) => ({ ...old, draft: { ...old.draft, ...change } })),
    save,
  };
}
