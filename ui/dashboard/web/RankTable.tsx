import type { Meta, Row } from "../api/types";
import { Change } from "../components/Change";
import { Link } from "../components/Link";
import { narrowed, useFilters } from "../state/filters";
import { type Changes, hrefWith } from "../state/url";
import { flagOf } from "../text/countries";
import { type Layout, placesOf, rowLabel } from "./listing";
import { isEstimate } from "./metrics";

export interface Order {
  field: string;
  direction: "asc" | "desc";
}

export const NO_DETAILS = { details: "", sort: "", search: "", limit: "", min: "" };

interface Props {
  listing: Layout;
  rows: Row[];
  previous?: Row[];
  meta: Meta;
  /** What a click on a row does, in place of filtering by it. */
  onRow?(value: string): Changes;
  /** A list that can be sorted also numbers its rows. */
  sorting?: { order: Order; by(field: string): void };
}

const keyOf = ({ value, country, region }: Row) => JSON.stringify([value, country, region]);

export function RankTable({ listing, rows, previous, meta, onRow, sorting }: Props) {
  const { field, columns, heading } = listing;
  const filters = useFilters();
  const [lead] = columns;
  const longest = Math.max(1, ...rows.map((row) => lead?.value(row) ?? 0));
  const before = new Map(previous?.map((row) => [keyOf(row), lead?.value(row)]));
  const compared = [...before.values()].some(Boolean);

  const head = (name: string, text: string, title?: string) => {
    const direction = sorting?.order.field === name && sorting.order.direction;
    return (
      <th key={name} scope="col" title={title} aria-sort={direction ? (`${direction}ending` as const) : undefined}>
        {sorting ? (
          <button type="button" onClick={() => sorting.by(name)}>
            {text}
          </button>
        ) : (
          text
        )}
      </th>
    );
  };

  const name = (row: Row) => {
    const { value } = row;
    const label = rowLabel(listing, row);
    const country = field === "country" ? value : row.country;
    const places = Object.fromEntries(placesOf(listing, row));
    const changes = onRow?.(value) ?? (field && narrowed(filters, { [field]: value, ...places }));
    const text = (
      <>
        {country !== undefined && (
          <span class="flag" aria-hidden="true">
            {flagOf(country)}
          </span>
        )}
        <bdi class={value ? "clip" : "clip muted"}>{label}</bdi>
      </>
    );
    if (!changes) return <span title={value}>{text}</span>;
    return (
      <Link href={hrefWith({ ...changes, ...NO_DETAILS })} title={label}>
        {text}
      </Link>
    );
  };

  return (
    <table class={sorting ? "ranks numbered" : "ranks"}>
      <thead>
        <tr>
          {head("value", heading)}
          {columns.map((column, i) => [
            head(column.name, column.short ?? column.label, column.label),
            i === 0 && compared && (
              <th key="change" scope="col" class="compared">
                Change
              </th>
            ),
          ])}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, place) => (
          <tr key={keyOf(row)}>
            <th scope="row" style={{ "--share": `${(lead?.value(row) ?? 0) / longest}` }}>
              {sorting && <small class="place">{place + 1}</small>}
              {name(row)}
            </th>
            {columns.map((column, i) => [
              <td key={column.name}>{column.show(row, meta)}</td>,
              i === 0 && compared && (
                <td key="change" class="compared">
                  <Change
                    value={column.value(row)}
                    previous={before.get(keyOf(row))}
                    lessIsBetter={column.lessIsBetter}
                    estimated={isEstimate(column, meta)}
                  />
                </td>
              ),
            ])}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
