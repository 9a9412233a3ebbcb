import { lookup } from "./lookup";
import { folded } from "./search";

/** Browsers list these zones under names that the IANA database has since replaced. */
const RENAMED: Record<string, string> = {
  "Africa/Asmera": "Africa/Asmara",
  "America/Buenos_Aires": "America/Argentina/Buenos_Aires",
  "America/Catamarca": "America/Argentina/Catamarca",
  "America/Coral_Harbour": "America/Atikokan",
  "America/Cordoba": "America/Argentina/Cordoba",
  "America/Godthab": "America/Nuuk",
  "America/Indianapolis": "America/Indiana/Indianapolis",
  "America/Jujuy": "America/Argentina/Jujuy",
  "America/Louisville": "America/Kentucky/Louisville",
  "America/Mendoza": "America/Argentina/Mendoza",
  "Asia/Calcutta": "Asia/Kolkata",
  "Asia/Katmandu": "Asia/Kathmandu",
  "Asia/Rangoon": "Asia/Yangon",
  "Asia/Saigon": "Asia/Ho_Chi_Minh",
  "Atlantic/Faeroe": "Atlantic/Faroe",
  "Europe/Kiev": "Europe/Kyiv",
  "Pacific/Enderbury": "Pacific/Kanton",
  "Pacific/Ponape": "Pacific/Pohnpei",
  "Pacific/Truk": "Pacific/Chuuk",
};

const currentName = (zone: string) => lookup(RENAMED, zone) ?? zone;

export const ZONES = [...new Set(["UTC", ...Intl.supportedValuesOf("timeZone").map(currentName).sort()])];

export const browserZone = () => currentName(Intl.DateTimeFormat().resolvedOptions().timeZone);

/** The browser's own name for a zone, if it knows it. */
export function knownZone(timeZone: string) {
  try {
    return currentName(new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone);
  } catch {
    return undefined;
  }
}

/** The zone that someone means by its name or its city, present or former, in any case. It throws if there is none. */
export function zoneNamed(typed: string) {
  const wanted = folded(typed.trim()).replaceAll(" ", "_");
  const listed = [...ZONES, ...Object.keys(RENAMED)].find((zone) => `/${folded(zone)}`.endsWith(`/${wanted}`));
  // Browsers also take offsets, and abbreviations that they guess at: BST is Dhaka to them.
  const zone = listed ?? (typed.includes("/") || wanted === "gmt" ? knownZone(typed.trim()) : undefined);
  if (!zone) throw new Error(`“${typed}” is not a time zone. Type a large city, and pick its zone from the list.`);
  return currentName(zone);
}
