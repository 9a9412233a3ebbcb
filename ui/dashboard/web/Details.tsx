import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Ranked } from "../api/types";
import type { Asked } from "../api/useQuery";
import { Dialog } from "../components/Dialog";
import { Estimated } from "../components/Estimated";
import { Input } from "../components/Form";
import { Icon } from "../components/Icon";
import { Empty, Loaded } from "../components/Loaded";
import { TierBadge } from "../components/TierBadge";
import { useProject } from "../state/project";
import { amend, navigate, useParams } from "../state/url";
import { downloadCSV } from "../text/csv";
import { exact, plural } from "../text/numbers";
import { csvOf, hasEstimates, type Listing, othersOf } from "./listing";
import { NO_DETAILS, RankTable } from "./RankTable";
import { LIMITS, MOST_ROWS, useDetails } from "./useDetails";

interface Props {
  title: string;
  listing: Listing;
  /** The tile's own short list. */
  leaders: Asked<Ranked>;
}

/** A list at length. */
export function Details({ title, listing, leaders }: Props) {
  const { name } = useProject();
  const params = useParams();
  const { asked, order, search, size, floor, limit, rows, hidden, cut, partial } = useDetails(listing, leaders);
  const { reply } = asked;
  const next = LIMITS.find((each) => each > limit);
  const unit = size?.label.toLowerCase();

  const sortBy = (field: string) => {
    const descending = field === order.field ? order.direction === "asc" : field !== "value";
    amend({ sort: descending ? `-${field}` : field });
  };
  const download = () =>
    reply &&
    downloadCSV([name, listing.field ?? params.get("details")], reply.meta, [
      ...csvOf(listing, rows, reply.meta),
      ...(hidden ? othersOf(listing, reply, hidden) : []),
    ]);

  function whyEmpty() {
    const large = floor > 1 ? ` with at least ${exact(floor)} ${unit}` : "";
    if (search) return `Nothing${large} holds “${search}”.`;
    return large ? `There is no row${large}.` : listing.empty;
  }

  return (
    <Dialog title={title} size="large" onClose={() => navigate(NO_DETAILS)}>
      <div class="row details-tools">
        <Typed
          type="search"
          name="Search"
          placeholder="Search"
          value={params.get("search") ?? ""}
          onPause={(typed) => amend({ search: typed })}
        />
        {size && (
          // biome-ignore lint/a11y/noLabelWithoutControl: Typed is the control
          <label class="floor">
            At least
            <Typed
              type="number"
              name={`Minimum ${unit}`}
              placeholder="1"
              value={floor ? `${floor}` : ""}
              onPause={(typed) => amend({ min: `${Math.max(0, Math.ceil(Number(typed)))}` })}
            />
            {unit}
          </label>
        )}
        <button
          type="button"
          class="button"
          aria-label="Download these rows as CSV"
          disabled={rows.length === 0}
          onClick={download}
        >
          <Icon name="download" /> CSV
        </button>
      </div>
      <div class="scroller">
        <Loaded load={asked}>
          {({ previous, meta }) =>
            rows.length === 0 ? (
              <Empty>{whyEmpty()}</Empty>
            ) : (
              <RankTable
                listing={listing}
                rows={rows}
                previous={previous}
                meta={meta}
                sorting={{ order, by: sortBy }}
              />
            )
          }
        </Loaded>
      </div>
      <footer>
        <TierBadge subject={title} asked={asked} />
        {hasEstimates(listing, reply?.meta) && <Estimated />}
        <div class="actions">
          <span class="muted" role="status">
            {reply && (cut ? `First ${exact(limit)}` : plural(rows.length, "row"))}
            {partial && `, from a list cut at ${exact(MOST_ROWS)}`}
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

interface TypedProps {
  type: "search" | "number";
  name: string;
  placeholder: string;
  value: string;
  onPause(typed: string): void;
}

/** A field that shows `value`, but for the moment between a keystroke and the pause after it. */
function Typed({ name, value, onPause, ...rest }: TypedProps) {
  const [typed, setTyped] = useState<string>();
  const pause = useRef<number>(undefined);
  useLayoutEffect(() => () => clearTimeout(pause.current), []);
  function onInput(text: string) {
    setTyped(text);
    clearTimeout(pause.current);
    pause.current = setTimeout(() => {
      onPause(text);
      setTyped(undefined);
    }, 250);
  }
  return <Input {...rest} aria-label={name} min={0} value={typed ?? value} onInput={onInput} />;
}
