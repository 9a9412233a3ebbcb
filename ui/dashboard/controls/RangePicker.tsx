import type { Period } from "../api/types";
import { Icon } from "../components/Icon";
import { Link } from "../components/Link";
import { Popover } from "../components/Popover";
import { daysOf, labelOf, NO_PERIOD, RANGES, usePeriod, useZone } from "../state/period";
import { hrefWith, navigate } from "../state/url";
import { DateRange } from "./DateRange";

/** `answered` is the window that the server took the range for, where the page has it. */
export function RangePicker({ answered }: { answered?: Period }) {
  const [period, zone] = [usePeriod(), useZone()];
  const label = labelOf(period, zone);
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
          <Link key={name} href={hrefWith({ ...NO_PERIOD, range: name })} current={name === period.range}>
            {title}
          </Link>
        ))}
      </div>
      <DateRange {...daysOf(answered ?? period, zone)} onChoose={(days) => navigate({ ...NO_PERIOD, ...days })} />
    </Popover>
  );
}
