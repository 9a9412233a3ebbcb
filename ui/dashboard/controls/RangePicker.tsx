import { Icon } from "../components/Icon";
import { Link } from "../components/Link";
import { Popover } from "../components/Popover";
import { NO_PERIOD, RANGES, usePeriod } from "../state/period";
import { hrefWith, navigate } from "../state/url";
import { lookup } from "../text/lookup";
import { periodLabel } from "../text/time";
import { DateRange } from "./DateRange";

export function RangePicker() {
  const { range = "", from, to } = usePeriod();
  const label = from ? periodLabel(from, to) : (lookup(RANGES, range) ?? range);
  return (
    <Popover
      name={`Range: ${label}`}
      face={
        <>
          <Icon name="calendar" />
          <span class="clip">{label}</span>
          <Icon name="chevron" />
        </>
      }
    >
      <div class="menu two-columns">
        {Object.entries(RANGES).map(([name, title]) => (
          <Link key={name} href={hrefWith({ ...NO_PERIOD, range: name })} current={name === range}>
            {title}
          </Link>
        ))}
      </div>
      <DateRange from={from} to={to} onChoose={(period) => navigate({ ...NO_PERIOD, ...period })} />
    </Popover>
  );
}
