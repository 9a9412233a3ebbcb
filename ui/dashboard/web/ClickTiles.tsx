import { ParamInput } from "../controls/ParamInput";
import { useParams } from "../state/url";
import { elementLabel } from "../text/elements";
import { ListTile } from "./ListTile";
import { columnsOf, type Listing } from "./listing";

const FRUSTRATION: Listing<"POST /web/frustration"> = {
  route: "POST /web/frustration",
  query: {},
  heading: "Page",
  field: "page",
  label: String,
  columns: columnsOf("errors", "rage_clicks", "dead_clicks"),
  empty: "No errors, rage clicks or dead clicks here.",
};

const EXTERNAL_CLICKS: Listing<"POST /web/external_clicks"> = {
  route: "POST /web/external_clicks",
  query: {},
  heading: "Link",
  label: (url) => url.replace(/^https:\/\//, ""),
  relabels: true,
  columns: columnsOf("visitors", "clicks"),
  empty: "No clicks on links to other sites here.",
};

export const FrustrationTile = () => <ListTile id="frustration" title="Frustration" listing={FRUSTRATION} />;

export const ExternalClicksTile = () => <ListTile id="external" title="External clicks" listing={EXTERNAL_CLICKS} />;

export function ElementsTile() {
  const listing: Listing<"POST /web/clicks"> = {
    route: "POST /web/clicks",
    query: { url: useParams().get("url") ?? undefined },
    heading: "Element",
    label: elementLabel,
    relabels: true,
    columns: columnsOf("clicks", "visitors"),
    empty: "No clicks here.",
  };
  const input = <ParamInput param="url" name="URL or path of the clicks" placeholder="On any page, or /blog/*" />;
  return <ListTile id="elements" title="Clicked elements" listing={listing} controls={input} />;
}
