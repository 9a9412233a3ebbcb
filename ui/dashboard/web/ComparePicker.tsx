import { Icon } from "../components/Icon";
import { Link } from "../components/Link";
import { Popover } from "../components/Popover";
import { DateRange } from "../controls/DateRange";
import { hrefWith, navigate } from "../state/url";
import { lookup } from "../text/lookup";
import { periodLabel } from "../text/time";
import { useComparison } from "./scope";

const COMPARISONS = { previous: "vs previous period", year: "vs a year before", off: "No comparison" };

export function ComparePicker() {
  const comparison = useComparison();
  const custom = typeof comparison === "string" ? undefined : comparison;
  const label = custom ? `vs ${periodLabel(custom.from, custom.to)}` : lookup(COMPARISONS, `${comparison}`);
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
          <Link key={name} href={hrefWith({ compare: name })} current={name === comparison}>
            {title}
          </Link>
        ))}
      </div>
      <DateRange {...custom} onChoose={({ from, to }) => navigate({ compare: `${from}..${to}` })} />
    </Popover>
  );
}
