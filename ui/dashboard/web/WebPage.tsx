import { useQuery } from "../api/useQuery";
import type { Numbers, Reply } from "../api/web";
import { Link } from "../components/Link";
import { NO_PERIOD } from "../state/period";
import { useSession } from "../state/session";
import { hrefWith } from "../state/url";
import { BreakdownTile } from "./BreakdownTile";
import { ElementsTile, ExternalClicksTile, FrustrationTile } from "./ClickTiles";
import { FirstEvent } from "./FirstEvent";
import { GoalsTile } from "./GoalsTile";
import { Headline } from "./Headline";
import { PropertiesTile } from "./PropertiesTile";
import { RealtimeTile, useRealtime } from "./Realtime";
import { useGoal, useScope } from "./scope";
import { Toolbar } from "./Toolbar";
import { VitalsTile } from "./VitalsTile";

export function WebPage() {
  const scope = useScope();
  const overview = useQuery<Reply<Numbers>>("/web/overview", { ...scope, goal: useGoal() }, { together: true });
  const quiet = overview.reply?.data.views === 0 && !scope.filters;
  const ever = useQuery<Reply<Numbers>>("/web/overview", ALL_TIME, { wait: !quiet });
  const viewsEver = quiet ? ever.reply?.data.views : undefined;
  const realtime = useRealtime();

  if (useSession().kind !== "share" && viewsEver === 0) return <FirstEvent query={ALL_TIME} />;
  return (
    <>
      <h1 class="unseen">Web analytics</h1>
      <Toolbar realtime={realtime} />
      <div class="tiles">
        <Headline overview={overview}>
          {Boolean(viewsEver) && scope.range !== "all" && (
            <Link href={hrefWith({ ...NO_PERIOD, range: "all" })}>No views in this range. Show all time</Link>
          )}
        </Headline>
        <BreakdownTile id="pages" />
        <BreakdownTile id="sources" />
        <BreakdownTile id="locations" />
        <BreakdownTile id="devices" />
        <GoalsTile />
        <PropertiesTile />
        <VitalsTile />
        <FrustrationTile />
        <ExternalClicksTile />
        <ElementsTile />
        <RealtimeTile realtime={realtime} />
      </div>
    </>
  );
}

const ALL_TIME = { range: "all", include_bots: true };
