import type { Filter, Ranked, Row } from "../api/types";
import { type Asked, useQuery } from "../api/useQuery";
import { useParams } from "../state/url";
import { alphabetically, holds } from "../text/search";
import { type Listing, rowLabel } from "./listing";
import type { Order } from "./RankTable";
import { useScope } from "./scope";

export const LIMITS = [100, 1000, 10_000] as const;
export const MOST_ROWS = LIMITS[2];

/** The address has the order as "views", or "-views" for descending. */
function orderOf(sort: string): Order {
  return sort.startsWith("-") ? { field: sort.slice(1), direction: "desc" } : { field: sort, direction: "asc" };
}

/** A rate over a handful of visitors is mostly chance. This grows with the site, and leaves a small one its rows. */
const floorFor = (largest: number) => [100, 50, 20, 10, 5, 2].find((floor) => floor * floor <= largest) ?? 0;

/** Finds the values whose label holds the text, among labels that are their values. */
function searchFilter({ field = "", label }: Listing, search: string): { any: Filter[] } {
  const matching = { field, op: "matches", values: [`(?i)${search.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}`] };
  return { any: holds(label(""), search) ? [matching, { field, op: "not_set" }] : [matching] };
}

/**
 * The rows that the address asks for. The server sorts and searches, so that rows past the limit take part. Labels
 * and the alphabet are known only here, and for those it sends as many rows as it can.
 */
export function useDetails(listing: Listing, leaders: Asked<Ranked>) {
  const params = useParams();
  const scope = useScope();
  const order = orderOf(params.get("sort") ?? `-${listing.columns[0]?.name}`);
  const search = params.get("search")?.trim() ?? "";
  const limit = LIMITS.find((each) => `${each}` === params.get("limit")) ?? LIMITS[0];

  const size = listing.columns.find(({ name }) => name === "visitors" || name === "samples");
  const chosenFloor = /^\d{1,15}$/.exec(params.get("min") ?? "")?.[0];
  const ownFloor = !chosenFloor && listing.columns.some(({ name, isMean }) => isMean && name === order.field);
  const largest = Math.max(0, ...(leaders.reply?.data ?? []).map((row) => size?.value(row) ?? 0));
  const floor = ownFloor ? floorFor(largest) : Number(chosenFloor ?? 0);

  const sortHere = order.field === "value";
  const searchHere = search !== "" && Boolean(listing.relabels);
  const floorHere = floor > 0 && size?.name === "samples";
  const fetched = sortHere || searchHere || floorHere ? MOST_ROWS : limit;
  const asked: Asked<Ranked> = useQuery(
    listing.route,
    {
      ...scope,
      ...listing.query,
      ...(search && !searchHere && { filters: [...(scope.filters ?? []), searchFilter(listing, search)] }),
      ...(floor > 0 && size?.name === "visitors" && { min_visitors: floor }),
      // If there are more rows than can be had, the largest are the ones to have.
      order_by: floorHere || (sortHere && listing.relabels) ? undefined : [order],
      limit: fetched,
    },
    { wait: ownFloor && !leaders.reply && !leaders.error },
  );

  const all = asked.reply?.data ?? [];
  const kept = all.filter(
    (row) => (!searchHere || holds(rowLabel(listing, row), search)) && (!floorHere || (row.samples ?? 0) >= floor),
  );
  if (sortHere || floorHere) kept.sort(comparer(listing, order));
  return {
    asked,
    order,
    search,
    size,
    floor,
    limit,
    rows: kept.slice(0, limit),
    /** Those that the reply has past the limit or under the floor. */
    hidden: searchHere ? undefined : all.filter(notIn(kept.slice(0, limit))),
    cut: kept.length > limit || (fetched === limit && all.length === limit),
    /** Whether a search or a sort here may have missed rows. */
    partial: (sortHere || searchHere || floorHere) && all.length === MOST_ROWS,
  };
}

function notIn(rows: Row[]) {
  const listed = new Set(rows);
  return (row: Row) => !listed.has(row);
}

/** A row with no number comes last either way, as it does from the server. */
function comparer(listing: Listing, { field, direction }: Order) {
  const sign = direction === "asc" ? 1 : -1;
  const column = listing.columns.find(({ name }) => name === field);
  if (!column) return (a: Row, b: Row) => sign * alphabetically(rowLabel(listing, a), rowLabel(listing, b));
  const place = (row: Row) => sign * (column.value(row) ?? sign * Number.MAX_VALUE);
  return (a: Row, b: Row) => place(a) - place(b);
}
