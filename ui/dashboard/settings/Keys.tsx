import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { serverAddress } from "../api/http";
import type { Key, List } from "../api/types";
import { useGet } from "../api/useQuery";
import { Copyable } from "../components/Copyable";
import { Field, Form, Input } from "../components/Form";
import { Loaded } from "../components/Loaded";
import { Select } from "../components/Select";
import { useProject } from "../state/project";
import { useSession } from "../state/session";
import { KEY_KINDS } from "../text/keys";
import { date } from "../text/time";
import { Confirm } from "./Confirm";
import { Section } from "./Section";

export function Keys() {
  const [kind, setKind] = useState("read");
  return (
    <Section title="Keys" about="Give each program its own key, so that one can be revoked alone.">
      <Credentials path="/keys" noun="key" extra={{ kind }}>
        <Field label="Kind">
          <Select
            value={kind}
            options={Object.entries(KEY_KINDS).map(([id, use]) => [id, `${id}: ${use}`])}
            onChange={setKind}
          />
        </Field>
      </Credentials>
    </Section>
  );
}

export function ShareLinks() {
  return (
    <Section title="Share links" about="Anyone who has a link can read and filter the Web page, and nothing else.">
      <Credentials path="/shares" noun="link" />
    </Section>
  );
}

interface Props {
  path: string;
  noun: string;
  /** What a new one takes beside its name, and the inputs for it. */
  extra?: object;
  children?: ComponentChildren;
}

function Credentials({ path, noun, extra, children }: Props) {
  const { call } = useProject();
  const session = useSession();
  const list = useGet<List<Key>>(path);
  const [name, setName] = useState("");
  const [made, setMade] = useState<Key & { path?: string }>();

  // The snippet shows the newest capture key, which the session holds.
  const reload = () => {
    list.reload();
    return session.reload();
  };
  async function create() {
    setMade(await call("POST", path, { name: name.trim(), ...extra }));
    setName("");
    await reload();
  }
  async function revoke({ id }: Key) {
    await call("DELETE", `${path}/${id}`);
    if (made?.id === id) setMade(undefined);
    await reload();
  }

  return (
    <>
      <Loaded load={list}>
        {({ data }) => (
          <ul class="items">
            {data.map((key) => (
              <li key={key.id}>
                <div>
                  <b>{key.name}</b>
                  <p class="muted">
                    <span class="capitalized">{key.kind}</span> {noun}, made {date(key.created_at)}
                  </p>
                  {key.key && <code>{key.key}</code>}
                </div>
                <Confirm
                  verb="Revoke"
                  subject={key.name}
                  consequence="It stops working at once."
                  onConfirm={() => revoke(key)}
                />
              </li>
            ))}
          </ul>
        )}
      </Loaded>
      {made && (
        <div class="field inset" role="status">
          <span>
            Copy “{made.name}” now. {made.kind !== "capture" && "It cannot be shown again."}
          </span>
          <Copyable name={`the ${noun}`} text={made.path ? serverAddress + made.path : (made.key ?? "")} />
        </div>
      )}
      <Form action={`Create ${noun}`} onSubmit={create}>
        <div class="pair">
          <Field label={`Name of a new ${noun}`}>
            <Input name="name" required value={name} onInput={setName} />
          </Field>
          {children}
        </div>
      </Form>
    </>
  );
}
