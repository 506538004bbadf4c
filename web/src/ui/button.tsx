// Buttons.

import { Check, Copy, type IconNode } from "lucide";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Icon } from "./icon";

interface Props {
  children?: ComponentChildren;
  icon?: IconNode;
  /** Names a button that shows only its icon. */
  label?: string;
  look?: "primary" | "danger" | "quiet";
  type?: "submit";
  shortcut?: string;
  /** Unlike `disabled`, this leaves the focus where it is. */
  isOff?: boolean;
  isExpanded?: boolean;
  onClick?: () => void;
}

export function Button({ children, icon, label, look, type, shortcut, isOff, isExpanded, onClick }: Props) {
  return (
    <button
      type={type ?? "button"}
      class={`button ${look ?? ""} ${children ? "" : "square"}`}
      aria-label={label}
      title={label}
      aria-disabled={isOff}
      aria-expanded={isExpanded}
      aria-keyshortcuts={shortcut}
      onClick={(event) => (isOff ? event.preventDefault() : onClick?.())}
    >
      {icon && <Icon of={icon} />}
      {children && <span>{children}</span>}
      {shortcut && <Key name={shortcut} />}
    </button>
  );
}

/** A hint for the eye. The control itself tells screen readers of its shortcut. */
export function Key({ name }: { name: string }) {
  return (
    <span class="key" aria-hidden="true">
      {name}
    </span>
  );
}

export function CopyButton({ text }: { text: string }) {
  const [isCopied, setCopied] = useState(false);
  // Plain HTTP has no clipboard, but the text can still be selected.
  if (!navigator.clipboard) return null;
  const copy = async () => {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  };
  return <Button look="quiet" icon={isCopied ? Check : Copy} label={isCopied ? "Copied" : "Copy"} onClick={copy} />;
}
