import type { ComponentChildren } from "preact";

export function Section({ title, about, children }: { title: string; about?: string; children: ComponentChildren }) {
  return (
    <section class="card padded" aria-label={title}>
      <div>
        <h2>{title}</h2>
        {about && <p class="muted">{about}</p>}
      </div>
      {children}
    </section>
  );
}
