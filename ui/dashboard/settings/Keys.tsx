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
import { dateAndClock, inZone } from "../text/time";
import { Confirm } from "./Confirm";
import { effectOfRevoking, warningsOnRevoking } from "./revocation";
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
  const [typed, setTyped] = useState("");
  const properties = [...new Set(typed.split(",").map((name) => name.trim()))].filter(Boolean);
  return (
    <Section title="Share links" about="Anyone who has a link can read and filter the Web page, and nothing else.">
      <Credentials path="/shares" noun="link" extra={{ properties }} onMade={() => setTyped("")}>
        <Field label="Properties to share" hint="Their names, with commas between. It reaches no others.">
          <Input name="properties" placeholder="None" value={typed} onInput={setTyped} />
        </Field>
      </Credentials>
    </Section>
  );
}

const reachOf = ({ properties = [] }: Key) =>
  properties.length > 0 ? `Shows the properties ${properties.join(", ")}` : "Shows no properties";

interface Props {
  path: string;
  noun: string;
  /** What a new one takes beside its name, and the inputs for it. */
  extra?: object;
  onMade?(): void;
  children?: ComponentChildren;
}

function Credentials({ path, noun, extra, onMade, children }: Props) {
  const { call, timezone } = useProject();
  const session = useSession();
  const list = useGet<List<Key>>(path);
  const own = useGet<Key>(session.kind === "secret" ? "/keys/current" : null).reply;
  const [name, setName] = useState("");
  const [made, setMade] = useState<Key & { path?: string }>();

  const when = (time: string) => dateAndClock(inZone(time, timezone));

  // The snippet shows the newest capture key, which the session holds.
  const reload = () => {
    list.reload();
    return session.reload();
  };
  async function create() {
    setMade(await call("POST", path, { name: name.trim(), ...extra }));
    setName("");
    onMade?.();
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
                    <span class="capitalized">{key.kind}</span> {noun}, made {when(key.created_at)}
                    {key.expires_at && `, ends ${when(key.expires_at)}`}
                    {key.id === own?.id && ". You are signed in with it"}
                  </p>
                  {key.kind === "share" && <p class="muted">{reachOf(key)}</p>}
                  {key.key && <code>{key.key}</code>}
                </div>
                <Confirm
                  verb="Revoke"
                  subject={key.name}
                  noun={`${key.kind} ${noun}`}
                  consequence={`It was made ${when(key.created_at)}. ${effectOfRevoking(key)}`}
                  // Another tab may have revoked the other keys of its kind.
                  onAsk={list.reload}
                  onConfirm={() => revoke(key)}
                >
                  {key.key && <code>{key.key}</code>}
                  {warningsOnRevoking(key, data, own?.id).map((warning) => (
                    <p key={warning} class="problem">
                      {warning}
                    </p>
                  ))}
                </Confirm>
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
