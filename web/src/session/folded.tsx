// A line of a transcript that unfolds. Its content is built only once it is open.

import { ChevronRight, type IconNode } from "lucide";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { code } from "../text/visible";
import { Icon } from "../ui/icon";

interface Props {
  icon: IconNode;
  name: string;
  subject?: ComponentChildren;
  state?: ComponentChildren;
  /** Shown while it is folded. */
  glimpse?: ComponentChildren;
  children: () => ComponentChildren;
}

export function Folded({ icon, name, subject, state, glimpse, children }: Props) {
  const [isOpen, setOpen] = useState(false);
  return (
    <div class="folded">
      <details onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>
          <Icon of={icon} />
          <span class="folded-name">{code(name)}</span>
          <span class="folded-subject">{subject}</span>
          {state}
          <Icon of={ChevronRight} class="chevron" />
        </summary>
        {isOpen && <div class="folded-content">{children()}</div>}
      </details>
      {!isOpen && glimpse && <div class="folded-content glimpse">{glimpse}</div>}
    </div>
  );
}
