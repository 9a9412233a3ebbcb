import type { Usage } from "../api/usage";
import { useQuery } from "../api/useQuery";
import { Swatch } from "../components/Chart";
import { IconButton } from "../components/Icon";
import { Link } from "../components/Link";
import { Empty, Loaded } from "../components/Loaded";
import { COLORS } from "../components/plot";
import { asOptions } from "../components/Select";
import { Tabs } from "../components/Tabs";
import { Tile } from "../components/Tile";
import { narrowed } from "../state/filters";
import { amend, hrefWith, navigate, useParams } from "../state/url";
import { downloadCSV } from "../text/csv";
import { exact, percent } from "../text/numbers";
import type { UsageScope } from "./scope";

const [SHORT, LONG] = [100, 10_000];

export function UsageBreakdown({ scope }: { scope: UsageScope }) {
  const { query, by, dimensions } = scope;
  const limit = useParams().get("limit") === `${LONG}` ? LONG : SHORT;
  const asked = useQuery<Usage>("/usage/query", { ...query, group_by: [by], limit }, { together: true });
  const rows = asked.reply?.data ?? [];
  const download = () =>
    downloadCSV("usage", [[by, query.aggregate], ...rows.map(({ group, value }) => [group[by], value])]);

  return (
    <Tile
      title="Breakdown"
      class="tall"
      asked={asked}
      controls={
        <Tabs
          name="Dimension"
          value={by}
          options={asOptions(dimensions)}
          shown={3}
          onChange={(to) => navigate({ by: to })}
        />
      }
      actions={
        <>
          {asked.reply?.truncated && <span class="muted">The first {exact(limit)}</span>}
          {asked.reply?.truncated && limit === SHORT && (
            <button type="button" class="quiet" onClick={() => amend({ limit: `${LONG}` })}>
              Show more
            </button>
          )}
          <IconButton
            icon="download"
            label="Download these rows as CSV"
            disabled={rows.length === 0}
            onClick={download}
          />
        </>
      }
    >
      <Loaded load={asked}>
        {(reply) => (rows.length > 0 ? <Groups scope={scope} {...reply} /> : <Empty>No usage here.</Empty>)}
      </Loaded>
    </Tile>
  );
}

function Groups({ scope: { by, title, adds, nameOf, query }, data, total }: Usage & { scope: UsageScope }) {
  const longest = Math.max(1, Number(data[0]?.value));
  const hasShares = adds && Number(total) > 0;
  const only = (value = "") => hrefWith(by === "tenant" ? { tenant: value } : narrowed(query.filters, by, value));
  return (
    <table class="ranks">
      <thead>
        <tr>
          <th scope="col">{by}</th>
          <th scope="col">{title}</th>
          {hasShares && <th scope="col">Share</th>}
        </tr>
      </thead>
      <tbody>
        {data.map((row, i) => (
          <tr key={row.group[by]}>
            <th scope="row" style={{ "--share": `${Math.max(0, Number(row.value)) / longest}` }}>
              <Link href={only(row.group[by])} title={nameOf(row)}>
                <Swatch color={COLORS[i] ?? "--previous"} />
                <bdi class="clip">{nameOf(row)}</bdi>
              </Link>
            </th>
            <td>{exact(row.value)}</td>
            {hasShares && <td>{percent(Number(row.value) / Number(total))}</td>}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
