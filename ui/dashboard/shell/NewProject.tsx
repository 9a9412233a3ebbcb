import { useState } from "preact/hooks";
import type { CreatedProject } from "../api/types";
import { Copyable } from "../components/Copyable";
import { Field, Form, Input } from "../components/Form";
import { Link } from "../components/Link";
import { ZoneInput } from "../controls/ZoneInput";
import { useSession } from "../state/session";
import { amend, hrefOf } from "../state/url";
import { KEY_KINDS } from "../text/keys";
import { browserZone, zoneNamed } from "../text/zones";

export function NewProject() {
  const { call, reload } = useSession();
  const [name, setName] = useState("");
  const [timezone, setTimezone] = useState(browserZone);
  const [created, setCreated] = useState<CreatedProject>();

  async function create() {
    setCreated(await call("POST /v1/projects", { body: { name: name.trim(), timezone: zoneNamed(timezone) } }));
    // A server's first project would otherwise open at once, before its keys were seen.
    amend({ page: "new" });
    await reload();
  }

  if (created) return <NewKeys {...created} />;
  return (
    <div class="card padded narrow">
      <h1>New project</h1>
      <Form action="Create project" onSubmit={create}>
        <Field label="Name" hint="It is part of the API's addresses, and cannot be changed.">
          <Input name="name" placeholder="shop" required value={name} onInput={setName} />
        </Field>
        <Field label="Time zone" hint="Days start at midnight there.">
          <ZoneInput value={timezone} onInput={setTimezone} />
        </Field>
      </Form>
    </div>
  );
}

function NewKeys({ name, keys }: CreatedProject) {
  return (
    <div class="card padded narrow">
      <h1>The keys of {name}</h1>
      <p class="muted">Only the capture key can be seen again. Settings can make new ones at any time.</p>
      {Object.entries(KEY_KINDS).map(([kind, use]) => (
        <div class="field" key={kind}>
          <span>
            <span class="capitalized">{kind}</span> key <small>{use}</small>
          </span>
          <Copyable name={`the ${kind} key`} text={keys[kind] ?? ""} />
        </div>
      ))}
      <div class="row">
        <Link class="button primary" href={hrefOf({ project: name })}>
          Continue
        </Link>
      </div>
    </div>
  );
}
