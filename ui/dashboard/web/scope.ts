import type { Period } from "../api/types";
import { useFilters } from "../state/filters";
import { usePeriod } from "../state/period";
import { useParams } from "../state/url";

/** "previous", "year", "off", or a period, which the address has as FROM..TO. */
export function useComparison(): string | Period {
  const params = useParams();
  // Nothing comes before all time.
  const comparison = params.get("compare") ?? (params.get("range") === "all" ? "off" : "previous");
  const [from, to] = comparison.split("..");
  return from && to ? { from, to } : comparison;
}

export const useGoal = () => useParams().get("goal") ?? undefined;

/** What every tile's query starts from. */
export function useScope() {
  const filters = useFilters();
  const comparison = useComparison();
  return {
    ...usePeriod(),
    filters: filters.length > 0 ? filters : undefined,
    include_bots: useParams().get("include_bots") === "1" || undefined,
    compare: comparison === "off" ? undefined : comparison,
  };
}
