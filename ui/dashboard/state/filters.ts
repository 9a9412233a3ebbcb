import type { Filter } from "../api/types";
import { type Changes, useParams } from "./url";

// In the address a filter is a JSON array, ["country","is","DE"], as a field or a value can hold any character.

function parse(text: string): Filter[] {
  try {
    const [field, op, ...values] = (JSON.parse(text) as unknown[]).map(String);
    return field && op ? [{ field, op, values }] : [];
  } catch {
    return [];
  }
}

export const useFilters = () => useParams().getAll("filter").flatMap(parse);

export const withFilters = (filters: Filter[]): Changes => ({
  filter: filters.map(({ field, op, values = [] }) => JSON.stringify([field, op, ...values])),
});

/** Narrows to one value of each field, in place of any values that were chosen for it. */
export const narrowed = (filters: Filter[], chosen: Record<string, string>) =>
  withFilters([
    ...filters.filter((other) => !Object.hasOwn(chosen, other.field) || other.op !== "is"),
    ...Object.entries(chosen).map(([field, value]) => ({ field, op: "is", values: [value] })),
  ]);
