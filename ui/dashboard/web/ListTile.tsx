import type { ComponentChildren } from "preact";
import type { ReplyOf } from "../api/routes";
import type { Ranked } from "../api/types";
import { useQuery } from "../api/useQuery";
import { Icon } from "../components/Icon";
import { Link } from "../components/Link";
import { Empty, Loaded } from "../components/Loaded";
import { Tile, useOffScreen } from "../components/Tile";
import { hrefWith, useParams } from "../state/url";
import { Details } from "./Details";
import { hasEstimates, type Listing, type ListRoute } from "./listing";
import { RankTable } from "./RankTable";
import { useScope } from "./scope";

const SHORT_LIST = 6;

interface Props<R extends ListRoute> {
  id: string;
  title: string;
  listing: Listing<R>;
  /** Loads at once, in one batch with the headline numbers. Any other tile is shorter, and loads when it is scrolled to. */
  leading?: boolean;
  class?: string;
  controls?: ComponentChildren;
  /** Goes above the rows. */
  summary?(reply: ReplyOf<R>): ComponentChildren;
}

export function ListTile<R extends ListRoute>({ id, listing, leading, summary, ...tile }: Props<R>) {
  const [frame, offScreen] = useOffScreen();
  const detailed = useParams().get("details") === id;
  const asked = useQuery(
    listing.route,
    { ...useScope(), ...listing.query, limit: leading ? undefined : SHORT_LIST },
    leading ? { together: true } : { wait: offScreen && !detailed },
  );

  function content(reply: ReplyOf<R>) {
    const { data, previous, others, meta }: Ranked = reply;
    if (data.length === 0) return <Empty>{listing.empty}</Empty>;
    const allUnset = data.every((row) => !row.value) && !others.views;
    if (listing.unset && allUnset) return <Empty>{listing.unset}</Empty>;
    return (
      <>
        {summary?.(reply)}
        <RankTable listing={listing} rows={data} previous={previous} meta={meta} />
      </>
    );
  }

  return (
    <>
      <Tile
        {...tile}
        class={leading ? "tall" : tile.class}
        frame={frame}
        asked={asked}
        estimated={hasEstimates(listing, asked.reply?.meta)}
        actions={
          <Link class="quiet" href={hrefWith({ details: id })}>
            <Icon name="expand" /> Details<span class="unseen"> of {tile.title}</span>
          </Link>
        }
      >
        <Loaded load={asked}>{content}</Loaded>
      </Tile>
      {detailed && <Details title={tile.title} listing={{ ...listing, ...listing.detailed }} leaders={asked} />}
    </>
  );
}
