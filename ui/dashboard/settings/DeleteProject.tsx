import { useState } from "preact/hooks";
import { Field, Input } from "../components/Form";
import { useProject } from "../state/project";
import { useSession } from "../state/session";
import { go, hrefOf } from "../state/url";
import { Confirm } from "./Confirm";
import { Section } from "./Section";

const CONSEQUENCE = "Its events, profiles, usage records, goals and keys go with it. This cannot be undone.";

export function DeleteProject() {
  const { name, call } = useProject();
  const { kind, reload, signOut } = useSession();
  const [typed, setTyped] = useState("");

  async function remove() {
    if (typed.trim() !== name) throw new Error("That is not the project's name.");
    await call("DELETE");
    // A secret key ends with its project.
    if (kind === "admin") await reload();
    else signOut();
    go(hrefOf({}), "replaceState");
  }

  return (
    <Section title="Delete this project" about={CONSEQUENCE}>
      <div class="row">
        <Confirm verb="Delete" subject={name} consequence={CONSEQUENCE} onConfirm={remove}>
          <Field label="Type its name to confirm">
            <Input required value={typed} onInput={setTyped} />
          </Field>
        </Confirm>
      </div>
    </Section>
  );
}
