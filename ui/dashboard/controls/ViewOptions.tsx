import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Field, Form } from "../components/Form";
import { Icon } from "../components/Icon";
import { Popover } from "../components/Popover";
import { useProject } from "../state/project";
import { navigate, useParams } from "../state/url";
import { zoneNamed } from "../text/zones";
import { ZoneInput } from "./ZoneInput";

/** The zone, and whatever else a page seldom changes. `note` names what else is not at its default. */
export function ViewOptions({ note, children }: { note?: string; children?: ComponentChildren }) {
  const unusual = [useParams().get("timezone"), note].filter(Boolean).join(", ");
  return (
    <Popover
      name={unusual ? `Options: ${unusual}` : "Options"}
      face={
        <>
          <Icon name="options" />
          {unusual && <span class="clip">{unusual}</span>}
        </>
      }
    >
      {children && <div class="form">{children}</div>}
      <ZoneForm />
    </Popover>
  );
}

function ZoneForm() {
  const { timezone } = useProject();
  const [zone, setZone] = useState(useParams().get("timezone") ?? "");
  return (
    <Form action="Apply" onSubmit={() => navigate({ timezone: zone.trim() && zoneNamed(zone) })}>
      <Field label="Time zone">
        <ZoneInput placeholder={`The project's (${timezone})`} value={zone} onInput={setZone} />
      </Field>
    </Form>
  );
}
