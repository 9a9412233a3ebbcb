import { usePages } from "../api/usePages";
import { useGet } from "../api/useQuery";
import { Empty, Loaded } from "../components/Loaded";
import { Confirm } from "../settings/Confirm";
import { useProject } from "../state/project";
import { go } from "../state/url";
import { dateAndClock, inZone } from "../text/time";
import { Card, Detail } from "./Detail";
import { Facts, factsOf } from "./Facts";
import { useLinks } from "./links";
import { More } from "./More";
import { Timeline } from "./Timeline";
import { emailOf, nameOf } from "./words";

const CONSEQUENCE = "Their profile and the events of all their ids are removed for good, and every number changes.";

export function PersonPage({ id }: { id: string }) {
  const { call, canManage, timezone } = useProject();
  const links = useLinks();
  const profile = useGet("GET /profiles/{id}", { id });
  const events = usePages("GET /profiles/{id}/events", (cursor) => ({ id, params: { cursor } }));
  const title = profile.reply ? nameOf(profile.reply) || emailOf(profile.reply) || profile.reply.id : id;
  const local = (time: string | null) => time && dateAndClock(inZone(time, timezone));
  async function erase() {
    await call("DELETE /profiles/{id}", { id });
    go(links.people, "replaceState");
  }

  return (
    <Detail
      parent={["People", links.people]}
      title={title}
      actions={
        canManage &&
        profile.reply && <Confirm verb="Erase" subject={title} consequence={CONSEQUENCE} onConfirm={erase} />
      }
    >
      <Loaded load={profile}>
        {(person) => (
          <div class="detail">
            <div class="stack">
              <Card title="Person">
                <Facts
                  facts={[
                    ["Id", person.id],
                    ["Aliases", person.aliases.join("\n")],
                    ["First seen", local(person.first_seen)],
                    ["Last seen", local(person.last_seen)],
                  ]}
                />
              </Card>
              <Card title="Properties">
                {Object.keys(person.properties).length > 0 ? (
                  <Facts facts={factsOf(person.properties)} />
                ) : (
                  <p class="muted">None has been set.</p>
                )}
              </Card>
            </div>
            <Card title="Timeline">
              <Loaded load={events}>
                {(pages) =>
                  pages[0]?.length ? <Timeline events={pages.flat()} linksToSessions /> : <Empty>No events.</Empty>
                }
              </Loaded>
              <More pages={events} what="events" />
            </Card>
          </div>
        )}
      </Loaded>
    </Detail>
  );
}
