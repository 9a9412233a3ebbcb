import { useRef, useState } from "preact/hooks";
import { IconButton } from "./Icon";

export function Copyable({ name, text }: { name: string; text: string }) {
  const code = useRef<HTMLElement>(null);
  const [copied, setCopied] = useState(false);

  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(true);
      setTimeout(() => setCopied(false), 1500);
    } catch {
      // A page served over plain HTTP has no clipboard, so the keyboard has to finish the job.
      if (code.current) getSelection()?.selectAllChildren(code.current);
    }
  }

  return (
    <div class="copyable">
      <code ref={code}>{text}</code>
      <IconButton icon={copied ? "check" : "copy"} label={copied ? "Copied" : `Copy ${name}`} onClick={copy} />
    </div>
  );
}
