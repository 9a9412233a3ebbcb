import { useState } from "preact/hooks";
import type { Settings, Tier } from "../api/types";
import { useLoad } from "../api/useLoad";
import { Check, Form, Input } from "../components/Form";
import { Loaded } from "../components/Loaded";
import { ZoneInput } from "../controls/ZoneInput";
import { useProject } from "../state/project";
import { TIERS } from "../text/tiers";
import { zoneNamed } from "../text/zones";
import { DeleteProject } from "./DeleteProject";
import { PathRules } from "./PathRules";
import { RefusedHostnames, useRefusedHostnames } from "./RefusedHostnames";
import { Retention } from "./Retention";
import { Section } from "./Section";
import { type SettingProps, useDraft } from "./useDraft";

export function General() {
  const { name, call } = useProject();
  const [latest, setLatest] = useState<Settings>();
  // A refresh must not load these again, as that would drop what is being typed.
  const first = useLoad(name, (signal) => call("GET /settings", { signal }));
  return (
    <Loaded load={first}>
      {(settings) => (
        <>
          {[Zone, Hostnames, PathRules, Tiers, Retention].map((Setting, i) => (
            <Setting key={i} settings={latest ?? settings} onRead={setLatest} />
          ))}
          <DeleteProject />
        </>
      )}
    </Loaded>
  );
}

function Zone(props: SettingProps) {
  const { draft, unsaved, edit, save } = useDraft(props, "timezone");
  function submit() {
    const zone = { timezone: unsaved ? zoneNamed(draft.timezone) : draft.timezone };
    edit(zone);
    return save(zone);
  }
  return (
    <Section title="Time zone" about="Days, weeks and months start at midnight there.">
      <Form action="Save" done="Saved" unsaved={unsaved} onSubmit={submit}>
        <ZoneInput value={draft.timezone} onInput={(timezone) => edit({ timezone })} />
      </Form>
    </Section>
  );
}

const hostnamesIn = (text: string) => text.split(/[\s,]+/).filter(Boolean);

function Hostnames(props: SettingProps) {
  const { base, draft, unsaved, edit, save } = useDraft(props, "allowed_hostnames");
  const refused = useRefusedHostnames();
  const [typed, setTyped] = useState("");
  const listed = draft.allowed_hostnames.join(", ");
  const onInput = (text: string) => {
    setTyped(text);
    edit({ allowed_hostnames: hostnamesIn(text) });
  };
  return (
    <Section
      title="Allowed hostnames"
      about="The sites that may send events with the capture key. With none, any site may."
    >
      <Form action="Save" done="Saved" unsaved={unsaved} onSubmit={() => save().then(refused.reload)}>
        <Input
          aria-label="Allowed hostnames"
          placeholder="example.com, *.example.com"
          value={hostnamesIn(typed).join(", ") === listed ? typed : listed}
          onInput={onInput}
        />
      </Form>
      {base.allowed_hostnames.length > 0 && <RefusedHostnames {...refused} onAllowed={props.onRead} />}
    </Section>
  );
}

const OPTIONAL_TIERS: Tier[] = ["cache", "precompute", "rollup", "compact", "session_set", "no_join"];

function Tiers(props: SettingProps) {
  const { draft, unsaved, edit, save } = useDraft(props, "disabled_tiers");
  const off = draft.disabled_tiers;
  return (
    <Section
      title="Tiers"
      about="Each gives the same answers as a full scan. Switching one off only changes the speed."
    >
      <Form action="Save" done="Saved" unsaved={unsaved} onSubmit={() => save()}>
        {OPTIONAL_TIERS.map((tier) => (
          <Check
            key={tier}
            checked={!off.includes(tier)}
            onChange={(on) => edit({ disabled_tiers: on ? off.filter((other) => other !== tier) : [...off, tier] })}
          >
            <b>{tier}</b> <span class="muted">{TIERS[tier]}</span>
          </Check>
        ))}
      </Form>
    </Section>
  );
}
