import type { ComponentChildren } from "preact";
import { Link } from "../components/Link";

interface Props {
  parent: [title: string, href: string];
  title: string;
  actions?: ComponentChildren;
  children: ComponentChildren;
}

/** The frame of one person's or one session's page. */
export function Detail({ parent: [parentTitle, href], title, actions, children }: Props) {
  return (
    <>
      <div class="toolbar titled detail-title">
        <h1 class="clip">
          <Link class="muted" href={href}>
            {parentTitle}
          </Link>{" "}
          <span class="muted">/</span> <bdi>{title}</bdi>
        </h1>
        <div class="controls end">{actions}</div>
      </div>
      {children}
    </>
  );
}

export function Card({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <section class="card padded" aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}
