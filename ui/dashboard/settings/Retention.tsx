import { useState } from "preact/hooks";
import type { Expiry, SettingsPreview } from "../api/types";
import { Dialog } from "../components/Dialog";
import { Field, Form, Input } from "../components/Form";
import { useProject } from "../state/project";
import { exact, percent, plural } from "../text/numbers";
import { date } from "../text/time";
import { Section } from "./Section";
import { type SettingProps, useDraft } from "./useDraft";

const FIELDS = [
  ["event_retention_days", "Days of events"],
  ["usage_retention_days", "Days of usage records"],
] as const;

interface Question extends SettingsPreview {
  answer(confirmed: boolean): void;
}

export function Retention(props: SettingProps) {
  const { call } = useProject();
  const { draft, change, unsaved, edit, save } = useDraft(props, "event_retention_days", "usage_retention_days");
  const [question, setQuestion] = useState<Question>();

  async function submit() {
    const preview = await call("POST /settings/preview", { body: change });
    if (preview.events?.deleted || preview.usage_records?.deleted) {
      const confirmed = await new Promise<boolean>((answer) => setQuestion({ ...preview, answer }));
      setQuestion(undefined);
      if (!confirmed) return;
    }
    await save();
  }

  return (
    <Section title="Retention" about="What is older than this is deleted for good.">
      <Form action="Save" done="Saved" unsaved={unsaved} onSubmit={submit}>
        {FIELDS.map(([name, label]) => (
          <Field key={name} label={label}>
            <Input
              type="number"
              min={1}
              placeholder="For ever"
              value={`${draft[name] || ""}`}
              onInput={(days) => edit({ [name]: Number(days) })}
            />
          </Field>
        ))}
      </Form>
      {question && (
        <Dialog title="Delete old data?" onClose={() => question.answer(false)}>
          <Form
            action="Delete and save"
            dangerous
            onSubmit={() => question.answer(true)}
            onCancel={() => question.answer(false)}
          >
            <Loss noun="event" days={draft.event_retention_days} expiry={question.events}>
              The profiles of people who were seen only then go too.
            </Loss>
            <Loss noun="usage record" days={draft.usage_retention_days} expiry={question.usage_records} />
            <p>This cannot be undone.</p>
          </Form>
        </Dialog>
      )}
    </Section>
  );
}

function Loss({ noun, days, expiry, children }: { noun: string; days: number; expiry?: Expiry; children?: string }) {
  if (!expiry?.deleted) return null;
  const { deleted, total, before } = expiry;
  return (
    <p>
      Keeping {plural(days, "day")} deletes{" "}
      <b>
        {exact(deleted)} of {plural(total, noun)}
      </b>{" "}
      ({percent(deleted / total)}): all from before {date(before)}, UTC. {children}
    </p>
  );
}
