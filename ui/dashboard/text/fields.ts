import type { Filter } from "../api/types";
import { lookup } from "./lookup";

export const PROPERTY = "property:";

export const EVENT_FIELDS: Record<string, string> = {
  page: "Page",
  previous_page: "Previous page",
  host: "Hostname",
  screen: "App screen",
  country: "Country",
  region: "Region",
  city: "City",
  language: "Language",
  timezone: "Time zone",
  browser: "Browser",
  os: "Operating system",
  device: "Device",
  viewport: "Viewport",
};

export const SESSION_FIELDS: Record<string, string> = {
  entry_page: "Entry page",
  exit_page: "Exit page",
  exit_click: "Exit link",
  channel: "Channel",
  referring_domain: "Referrer",
  referring_url: "Referring URL",
  utm_source: "UTM source",
  utm_medium: "UTM medium",
  utm_campaign: "UTM campaign",
  utm_term: "UTM term",
  utm_content: "UTM content",
  utm_source_medium_campaign: "Source / medium / campaign",
};

export const OPERATORS: Record<string, string> = {
  is: "is",
  is_not: "is not",
  contains: "contains",
  not_contains: "does not contain",
  matches: "matches",
  not_matches: "does not match",
  gt: "is above",
  gte: "is at least",
  lt: "is below",
  lte: "is at most",
  is_set: "is set",
  not_set: "is not set",
};

export const fieldLabel = (field: string) =>
  lookup(EVENT_FIELDS, field) ?? lookup(SESSION_FIELDS, field) ?? field.replace(PROPERTY, "");

const countries = new Intl.DisplayNames("en", { type: "region" });
const isCountryCode = (value: string) => /^[A-Z]{2}$/.test(value);

export const flagOf = (country: string) =>
  isCountryCode(country) ? String.fromCodePoint(...[...country].map((letter) => 0x1f1a5 + letter.charCodeAt(0))) : "";

export function valueLabel(field: string, value: string) {
  if (field.startsWith("referring_") && (value === "" || value === "$direct")) return "Direct or none";
  if (field === "country" && isCountryCode(value)) return countries.of(value) ?? value;
  return value === "" ? "(not set)" : value;
}

/** A filter's field and operator in words, and then its values. */
export function describeFilter({ field, op, values = [] }: Filter) {
  const shown = op === "is" || op === "is_not" ? values.map((value) => valueLabel(field, value)) : values;
  return [`${fieldLabel(field)} ${lookup(OPERATORS, op) ?? op}`, shown.join(" or ")] as const;
}
