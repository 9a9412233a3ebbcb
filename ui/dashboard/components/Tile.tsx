import type { ComponentChildren, Ref } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Asked } from "../api/useQuery";
import { Estimated } from "./Estimated";
import { TierBadge } from "./TierBadge";

interface Props {
  title: string;
  asked?: Asked;
  class?: string;
  frame?: Ref<HTMLElement>;
  /** Whether any of its numbers is an estimate. */
  estimated?: boolean;
  controls?: ComponentChildren;
  actions?: ComponentChildren;
  children: ComponentChildren;
}

/** A card whose height does not depend on what it has loaded. */
export function Tile({ title, asked, class: className = "", frame, estimated, controls, actions, children }: Props) {
  return (
    <section class={`card tile ${className}`} aria-label={title} ref={frame}>
      <header>
        <h2>{title}</h2>
        {controls}
      </header>
      <div class="tile-body">{children}</div>
      <footer>
        {asked && <TierBadge subject={title} asked={asked} />}
        {estimated && <Estimated />}
        <div class="actions">{actions}</div>
      </footer>
    </section>
  );
}

/** Tells whether the tile that takes `frame` is too far off the screen to be worth loading. */
export function useOffScreen() {
  const frame = useRef<HTMLElement>(null);
  const [offScreen, setOffScreen] = useState(true);
  useLayoutEffect(() => {
    const observer = new IntersectionObserver((entries) => setOffScreen(!entries.at(-1)?.isIntersecting), {
      rootMargin: "200px",
    });
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);
  return [frame, offScreen] as const;
}
