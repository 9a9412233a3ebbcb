import { Link } from "../components/Link";
import { hrefWith, useChoice } from "../state/url";
import { General } from "./General";
import { Goals } from "./Goals";
import { Install } from "./Install";
import { Keys, ShareLinks } from "./Keys";
import { Section } from "./Section";

const SECTIONS = {
  general: { title: "General", content: <General /> },
  install: {
    title: "Install",
    content: (
      <Section title="Install">
        <Install />
      </Section>
    ),
  },
  goals: { title: "Goals", content: <Goals /> },
  keys: { title: "Keys", content: <Keys /> },
  sharing: { title: "Share links", content: <ShareLinks /> },
};

export function SettingsPage() {
  const [section] = useChoice("section", ["general", "install", "goals", "keys", "sharing"]);
  return (
    <div class="settings">
      <h1 class="unseen">Settings</h1>
      <nav class="menu" aria-label="Settings">
        {Object.entries(SECTIONS).map(([id, { title }]) => (
          <Link key={id} href={hrefWith({ section: id })} current={id === section}>
            {title}
          </Link>
        ))}
      </nav>
      <div class="stack">{SECTIONS[section].content}</div>
    </div>
  );
}
