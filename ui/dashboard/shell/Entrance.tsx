import type { ComponentChildren } from "preact";
import { Logo } from "./Logo";

/** The frame of what is shown while no project is open. */
export function Entrance({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <main class="sign-in">
      <Logo />
      <div class="card padded">
        <h1>{title}</h1>
        {children}
      </div>
    </main>
  );
}
