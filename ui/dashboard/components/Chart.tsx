import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type uPlot from "uplot";
import { useTheme } from "../state/theme";
import { type Drawing, plot } from "./plot";

interface Props {
  name: string;
  /** Drawn again whenever it is another object. */
  drawing: Drawing;
  tooltip(index: number): ComponentChildren;
  onPick?(index: number): void;
}

/** A chart whose buckets can be read with the pointer or the arrow keys. */
export function Chart({ name, drawing, tooltip, onPick }: Props) {
  const host = useRef<HTMLDivElement>(null);
  const chart = useRef<uPlot>(null);
  const [index, setIndex] = useState<number | null>(null);
  const last = drawing.ticks.length - 1;

  useLayoutEffect(() => {
    const element = host.current;
    if (!element) return;
    const drawn = plot(element, drawing, setIndex);
    chart.current = drawn;
    const observer = new ResizeObserver(() =>
      drawn.setSize({ width: element.clientWidth, height: element.clientHeight }),
    );
    observer.observe(element);
    return () => {
      observer.disconnect();
      drawn.destroy();
    };
  }, [drawing, useTheme()]);

  const leftOf = (bucket: number) => chart.current?.valToPos(bucket, "x") ?? 0;
  const pick = () => index !== null && onPick?.(index);

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Enter") pick();
    const target = { ArrowLeft: (index ?? last + 1) - 1, ArrowRight: (index ?? -1) + 1, Home: 0, End: last }[event.key];
    if (target === undefined) return;
    event.preventDefault();
    chart.current?.setCursor({ left: Math.max(leftOf(Math.max(0, Math.min(last, target))), 0), top: 1 });
  }

  return (
    <div
      class={onPick ? "chart pickable" : "chart"}
      role="application"
      aria-label={`${name}. The arrow keys read each value.`}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it takes the arrow keys
      tabIndex={0}
      onKeyDown={onKeyDown}
      // A tap only reads a value, as a finger cannot hover.
      onPointerUp={(event) => event.pointerType === "mouse" && event.button === 0 && pick()}
      onBlur={() => chart.current?.setCursor({ left: -10, top: -10 })}
    >
      <div class="canvas" ref={host} />
      <div aria-live="polite">
        {index !== null && index <= last && (
          <div
            class={index > last / 2 ? "tooltip before" : "tooltip"}
            style={{ "--at": `${leftOf(index) + (chart.current?.over.offsetLeft ?? 0)}px` }}
          >
            {tooltip(index)}
          </div>
        )}
      </div>
    </div>
  );
}

export function TooltipLine({ color, label, value }: { color?: string; label: string; value: string }) {
  return (
    <p>
      {color && <Swatch color={color} />}
      <span>{label}</span>
      <b>{value}</b>
    </p>
  );
}

export const Swatch = ({ color }: { color: string }) => <i class="swatch" style={{ background: `var(${color})` }} />;
