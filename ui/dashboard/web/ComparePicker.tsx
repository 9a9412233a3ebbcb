import type { Period } from "../api/types";
import { Icon } from "../components/Icon";
import { Link } from "../components/Link";
import { Popover } from "../components/Popover";
import { DateRange } from "../controls/DateRange";
import { daysOf, labelOf, useZone } from "../state/period";
import { hrefWith, navigate } from "../state/url";
import { lookup } from "../text/lookup";
import { useComparison } from "./scope";

const COMPARISONS = { previous: "vs previous period", year: "vs a year before", off: "No comparison" };

/** `answered` is the period that the server compared with. */
export function ComparePicker({ answered }: { answered?: Period }) {
  const zone = useZone();
  const comparison = useComparison();
  const custom = typeof comparison === "string" ? undefined : comparison;
  const label = custom ? `vs ${labelOf(custom, zone)}` : lookup(COMPARISONS, `${comparison}`);
  const period = custom ?? answered;
  const chosen = (compare: string) => ({ compare, zoom_compare: "" });
  return (
    <Popover
      name={`Comparison: ${label}`}
      face={
        <>
          <span class="clip">{label}</span>
          <Icon name="chevron" />
        </>
      }
    >
      <div class="menu">
        {Object.entries(COMPARISONS).map(([name, title]) => (
          <Link key={name} href={hrefWith(chosen(name))} current={name === comparison}>
            {title}
          </Link>
        ))}
      </div>
      <DateRange
        {...(period && daysOf(period, zone))}
        onChoose={({ from, to }) => navigate(chosen(`${from}..${to}`))}
      />
    </Popover>
  );
}
