import { useLayoutEffect, useState } from "preact/hooks";
import { useQuery } from "../api/useQuery";
import type { Reply, Row } from "../api/web";
import { Dialog } from "../components/Dialog";
import { Input } from "../components/Form";
import { Icon } from "../components/Icon";
import { Empty, Loaded } from "../components/Loaded";
import { TierBadge } from "../components/TierBadge";
import { useProject } from "../state/project";
import { amend, navigate, useParams } from "../state/url";
import { downloadCSV } from "../text/csv";
import { exact, plural } from "../text/numbers";
import { csvOf, type Listing } from "./listing";
import { NO_DETAILS, type Order, RankTable } from "./RankTable";
import { useScope } from "./scope";

const LIMITS = [100, 1000, 10_000] as const;

/** The address has the order as "views", or "-views" for descending. */
function orderOf(sort: string): Order {
  return sort.startsWith("-") ? { field: sort.slice(1), direction: "desc" } : { field: sort, direction: "asc" };
}

/** A list at length. The server sorts and searches it, so that rows past the limit take part. */
export function Details({ title, listing }: { title: string; listing: Listing }) {
  const { name } = useProject();
  const params = useParams();
  const scope = useScope();
  const order = orderOf(params.get("sort") ?? `-${listing.columns[0]?.name}`);
  const search = params.get("search") ?? "";
  // The server knows neither the names of countries nor a filter on what was clicked.
  const searchHere = search !== "" && (!listing.field || listing.field === "country");
  const limit = searchHere ? LIMITS[2] : (LIMITS.find((each) => `${each}` === params.get("limit")) ?? LIMITS[0]);
  const matching = {
    field: listing.field,
    op: "matches",
    values: [`(?i)${search.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}`],
  };

  const asked = useQuery<Reply<Row[]>>(listing.route, {
    ...scope,
    ...listing.query,
    ...(search && !searchHere && { filters: [...(scope.filters ?? []), matching] }),
    order_by: [order],
    limit,
  });
  const found = ({ value }: Row) => `${value} ${listing.label(value)}`.toLowerCase().includes(search.toLowerCase());
  const rows = (searchHere ? asked.reply?.data.filter(found) : asked.reply?.data) ?? [];
  const cut = asked.reply?.data.length === limit;
  const next = LIMITS.find((each) => each > limit);

  const sortBy = (field: string) => {
    const descending = field === order.field ? order.direction === "asc" : field !== "value";
    amend({ sort: descending ? `-${field}` : field });
  };

  return (
    <Dialog title={title} size="large" onClose={() => navigate(NO_DETAILS)}>
      <div class="row">
        <Search search={search} />
        <button
          type="button"
          class="button"
          aria-label="Download these rows as CSV"
          disabled={rows.length === 0}
          onClick={() => downloadCSV(`${name}-${listing.field ?? params.get("details")}`, csvOf(listing, rows))}
        >
          <Icon name="download" /> CSV
        </button>
      </div>
      <div class="scroller">
        <Loaded load={asked}>
          {({ previous }) =>
            rows.length === 0 ? (
              <Empty>{search ? `Nothing holds “${search}”.` : listing.empty}</Empty>
            ) : (
              <RankTable listing={listing} rows={rows} previous={previous} sorting={{ order, by: sortBy }} />
            )
          }
        </Loaded>
      </div>
      <footer>
        <TierBadge subject={title} asked={asked} />
        <div class="actions">
          <span class="muted" role="status">
            {asked.reply && (cut ? `Top ${exact(limit)}` : plural(rows.length, "row"))}
          </span>
          {cut && next && (
            <button type="button" class="button" onClick={() => amend({ limit: `${next}` })}>
              Show {exact(next)}
            </button>
          )}
        </div>
      </footer>
    </Dialog>
  );
}

function Search({ search }: { search: string }) {
  const [typed, setTyped] = useState(search);
  useLayoutEffect(() => {
    if (typed === search) return;
    const pause = setTimeout(() => amend({ search: typed }), 250);
    return () => clearTimeout(pause);
  }, [typed]);
  return <Input type="search" aria-label="Search" placeholder="Search" value={typed} onInput={setTyped} />;
}
