import { useState } from "preact/hooks";
import { Field, Form, Input } from "../components/Form";
import { Entrance } from "./Entrance";

export function SignIn({ problem, signIn }: { problem?: string; signIn(key: string): Promise<void> }) {
  const [key, setKey] = useState("");
  return (
    <Entrance title="Sign in">
      <Form action="Sign in" problem={problem} onSubmit={() => signIn(key.trim())}>
        <Field
          label="Key"
          hint="The admin key that the server printed at its first start, or a project's secret or read key."
        >
          <Input type="password" name="key" autocomplete="current-password" required value={key} onInput={setKey} />
        </Field>
      </Form>
    </Entrance>
  );
}
