import type { PathRule } from "../api/types";
import { Form, Input } from "../components/Form";
import { Icon, IconButton } from "../components/Icon";
import { PathPreview } from "./PathPreview";
import { Section } from "./Section";
import { type SettingProps, useDraft } from "./useDraft";

export function PathRules(props: SettingProps) {
  const { draft, unsaved, edit, save } = useDraft(props, "path_rules");
  const rules = draft.path_rules;
  const setRules = (path_rules: PathRule[]) => edit({ path_rules });
  return (
    <Section
      title="Path rules"
      about="Count similar paths as one page. Each rule replaces the matches of a regular expression, in order, in past views too."
    >
      <Form action="Save" done="Saved" unsaved={unsaved} onSubmit={() => save()}>
        {rules.map((rule, i) => (
          <div class="row" key={i}>
            <Input
              aria-label={`Pattern ${i + 1}`}
              placeholder="^/orders/\d+"
              required
              value={rule.pattern}
              onInput={(pattern) => setRules(rules.with(i, { ...rule, pattern }))}
            />
            <span aria-hidden="true">→</span>
            <Input
              aria-label={`Replacement ${i + 1}`}
              placeholder="/orders/:id"
              value={rule.replacement}
              onInput={(replacement) => setRules(rules.with(i, { ...rule, replacement }))}
            />
            <IconButton icon="close" label={`Remove rule ${i + 1}`} onClick={() => setRules(rules.toSpliced(i, 1))} />
          </div>
        ))}
        <button type="button" class="quiet" onClick={() => setRules([...rules, { pattern: "", replacement: "" }])}>
          <Icon name="plus" /> Add a rule
        </button>
      </Form>
      <PathPreview rules={rules} />
    </Section>
  );
}
