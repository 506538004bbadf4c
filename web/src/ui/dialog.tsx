// Modal dialogs. On a phone they are sheets that rise from the bottom.

import { computed, signal } from "@preact/signals";
import { X } from "lucide";
import type { ComponentChildren, VNode } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { ApiError } from "../api/client";
import { useAction } from "../state/resource";
import { Button } from "./button";
import { Failure } from "./notice";

const current = signal<VNode | null>(null);
export const isDialogOpen = computed(() => current.value !== null);
let opened = 0;

export function openDialog(dialog: VNode): void {
  current.value = <div key={++opened}>{dialog}</div>;
}

export function closeDialog(): void {
  current.value = null;
}

addEventListener("hashchange", closeDialog);

export function DialogHost() {
  return current.value;
}

export function Dialog({ title, children }: { title: string; children: ComponentChildren }) {
  const element = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const [dialog, opener] = [element.current, document.activeElement];
    dialog?.showModal();
    if (matchMedia("(pointer: fine)").matches) dialog?.querySelector<HTMLElement>("input, select, textarea")?.focus();
    return () => queueMicrotask(() => opener instanceof HTMLElement && opener.focus());
  }, []);
  return (
    <dialog ref={element} aria-labelledby={id} onClose={closeDialog} closedby="any">
      <div class="dialog-head">
        <h2 id={id}>{title}</h2>
        <Button look="quiet" icon={X} label="Close" onClick={closeDialog} />
      </div>
      {children}
    </dialog>
  );
}

interface FormProps {
  title: string;
  action: string;
  isDangerous?: boolean;
  children?: ComponentChildren;
  /** The refusals that `force` overrides, and what the button says after one. */
  force?: { codes: string[]; action: string };
  /** May give a dialog that shows its result. */
  run(force: boolean): Promise<VNode | undefined>;
}

/** A dialog that does one thing, and stays open with the reason if that fails. */
export function FormDialog({ title, action, isDangerous, children, force, run }: FormProps) {
  const { isBusy, error, run: attempt } = useAction();
  const isForced = error instanceof ApiError && force?.codes.includes(error.code) === true;
  const submit = (event: Event) => {
    event.preventDefault();
    const mine = opened;
    void attempt(async () => {
      const next = await run(isForced);
      if (next) openDialog(next);
      else if (mine === opened) closeDialog();
    });
  };
  return (
    <Dialog title={title}>
      <form class="stack" onSubmit={submit}>
        {children}
        <Failure error={error} />
        <div class="actions">
          <Button onClick={closeDialog}>Cancel</Button>
          <Button type="submit" look={isDangerous || isForced ? "danger" : "primary"} isOff={isBusy}>
            {isForced ? force?.action : action}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
