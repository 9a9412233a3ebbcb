import { useState } from "preact/hooks";
import type { Settings } from "../api/types";
import { useGet } from "../api/useQuery";
import { Check, Field, Form, Input } from "../components/Form";
import { Loaded } from "../components/Loaded";
import { Select, zoneOptions } from "../components/Select";
import { useProject } from "../state/project";
import { useSession } from "../state/session";
import { TIERS } from "../text/tiers";
import { DeleteProject } from "./DeleteProject";
import { PathRules } from "./PathRules";
import { Section } from "./Section";

export interface SettingProps {
  settings: Settings;
  save(change: Partial<Settings>): Promise<void>;
}

export function General() {
  const { call } = useProject();
  const { reload } = useSession();
  const save = (change: Partial<Settings>) => call("PATCH", "/settings", change).then(reload);
  return (
    <Loaded load={useGet<Settings>("/settings")}>
      {(settings) => (
        <>
          {[Zone, Hostnames, PathRules, Tiers, Retention].map((Setting, i) => (
            <Setting key={i} settings={settings} save={save} />
          ))}
          <DeleteProject />
        </>
      )}
    </Loaded>
  );
}

function Zone({ settings, save }: SettingProps) {
  const [timezone, setTimezone] = useState(settings.timezone);
  return (
    <Section title="Time zone" about="Days, weeks and months start at midnight there.">
      <Form action="Save" done="Saved" onSubmit={() => save({ timezone })}>
        <Select name="Time zone" value={timezone} options={zoneOptions()} onChange={setTimezone} />
      </Form>
    </Section>
  );
}

function Hostnames({ settings, save }: SettingProps) {
  const [text, setText] = useState(settings.allowed_hostnames.join(", "));
  return (
    <Section
      title="Allowed hostnames"
      about="The sites that may send events with the capture key. With none, any site may."
    >
      <Form
        action="Save"
        done="Saved"
        onSubmit={() => save({ allowed_hostnames: text.split(/[\s,]+/).filter(Boolean) })}
      >
        <Input aria-label="Allowed hostnames" placeholder="example.com, *.example.com" value={text} onInput={setText} />
      </Form>
    </Section>
  );
}

const OPTIONAL_TIERS = ["cache", "precompute", "rollup", "session_set", "no_join"];

function Tiers({ settings, save }: SettingProps) {
  const [off, setOff] = useState(settings.disabled_tiers);
  return (
    <Section
      title="Tiers"
      about="Each gives the same answers as a full scan. Switching one off only changes the speed."
    >
      <Form action="Save" done="Saved" onSubmit={() => save({ disabled_tiers: off })}>
        {OPTIONAL_TIERS.map((tier) => (
          <Check
            key={tier}
            checked={!off.includes(tier)}
            onChange={(on) => setOff(on ? off.filter((other) => other !== tier) : [...off, tier])}
          >
            <b>{tier}</b> <span class="muted">{TIERS[tier]}</span>
          </Check>
        ))}
      </Form>
    </Section>
  );
}

function Retention({ settings, save }: SettingProps) {
  const [events, setEvents] = useState(`${settings.event_retention_days || ""}`);
  const [usage, setUsage] = useState(`${settings.usage_retention_days || ""}`);
  const change = { event_retention_days: Number(events), usage_retention_days: Number(usage) };
  return (
    <Section title="Retention" about="What is older than this is deleted for good.">
      <Form action="Save" done="Saved" onSubmit={() => save(change)}>
        <Field label="Days of events">
          <Input type="number" min={1} placeholder="For ever" value={events} onInput={setEvents} />
        </Field>
        <Field label="Days of usage records">
          <Input type="number" min={1} placeholder="For ever" value={usage} onInput={setUsage} />
        </Field>
      </Form>
    </Section>
  );
}
