import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { serverAddress } from "../api/http";
import type { Key, NewKey } from "../api/types";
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

const isNewKind = (kind: string): kind is NewKey["kind"] => Object.hasOwn(KEY_KINDS, kind);

export function Keys() {
  const { call } = useProject();
  const [kind, setKind] = useState<NewKey["kind"]>("read");
  return (
    <Section title="Keys" about="Give each program its own key, so that one can be revoked alone.">
      <Credentials path="/keys" noun="key" make={(name) => call("POST /keys", { body: { name, kind } })}>
        <Field label="Kind">
          <Select
            value={kind}
            options={Object.entries(KEY_KINDS).map(([id, use]) => [id, `${id}: ${use}`])}
            onChange={(chosen) => isNewKind(chosen) && setKind(chosen)}
          />
        </Field>
      </Credentials>
    </Section>
  );
}

export function ShareLinks() {
  const { call } = useProject();
  const [typed, setTyped] = useState("");
  const properties = [...new Set(typed.split(",").map((name) => name.trim()))].filter(Boolean);
  return (
    <Section title="Share links" about="Anyone who has a link can read and filter the Web page, and nothing else.">
      <Credentials
        path="/shares"
        noun="link"
        make={(name) => call("POST /shares", { body: { name, properties } })}
        onMade={() => setTyped("")}
      >
        <Field label="Properties to share" hint="Their names, with commas between. It reaches no others.">
          <Input name="properties" placeholder="None" value={typed} onInput={setTyped} />
        </Field>
      </Credentials>
    </Section>
  );
}

const reachOf = ({ properties = [] }: Key) =>
  properties.length > 0 ? `Shows the properties ${properties.join(", ")}` : "Shows no properties";

/** A new share link has a path too. */
type Made = Key & { path?: string };

interface Props {
  path: "/keys" | "/shares";
  noun: string;
  make(name: string): Promise<Made>;
  onMade?(): void;
  /** The inputs for what a new one takes beside its name. */
  children?: ComponentChildren;
}

function Credentials({ path, noun, make, onMade, children }: Props) {
  const { call, timezone } = useProject();
  const session = useSession();
  const list = useGet(`GET ${path}`);
  const own = useGet("GET /keys/current", session.kind === "secret" ? {} : null).reply;
  const [name, setName] = useState("");
  const [made, setMade] = useState<Made>();

  const when = (time: string) => dateAndClock(inZone(time, timezone));

  // The snippet shows the newest capture key, which the session holds.
  const reload = () => {
    list.reload();
    return session.reload();
  };
  async function create() {
    setMade(await make(name.trim()));
    setName("");
    onMade?.();
    await reload();
  }
  async function revoke({ id }: Key) {
    await call(`DELETE ${path}/{id}`, { id });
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
