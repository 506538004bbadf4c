// Form controls, each bound to a signal.

import type { Signal } from "@preact/signals";
import type { ComponentChildren, TextareaHTMLAttributes } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";

interface Labelled<T> {
  label: string;
  hint?: ComponentChildren;
  bind: Signal<T>;
}

function Field({
  id,
  label,
  hint,
  children,
}: { id: string; children: ComponentChildren } & Omit<Labelled<never>, "bind">) {
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {children}
      {hint && (
        <p class="hint" id={`${id}-hint`}>
          {hint}
        </p>
      )}
    </div>
  );
}

interface TextProps extends Labelled<string> {
  placeholder?: string;
  suggestions?: string[];
  isCode?: boolean;
  isRequired?: boolean;
  isAmount?: boolean;
}

export function TextField({ label, hint, bind, placeholder, suggestions, isCode, isRequired, isAmount }: TextProps) {
  const id = useId();
  return (
    <Field id={id} label={label} hint={hint}>
      <input
        id={id}
        class={isCode ? "mono" : undefined}
        value={bind.value}
        onInput={(event) => (bind.value = event.currentTarget.value)}
        placeholder={placeholder}
        required={isRequired}
        inputMode={isAmount ? "decimal" : undefined}
        pattern={isAmount ? String.raw`\d*\.?\d+` : undefined}
        list={`${id}-list`}
        aria-describedby={hint ? `${id}-hint` : undefined}
        autocomplete="off"
        {...(isCode && VERBATIM)}
      />
      <datalist id={`${id}-list`}>
        {suggestions?.map((value) => (
          <option key={value} value={value} />
        ))}
      </datalist>
    </Field>
  );
}

/** Keeps a phone's keyboard from correcting a command. */
export const VERBATIM = { autocapitalize: "none", autoCorrect: "off", spellcheck: false } as const;

export type Options<T> = readonly (readonly [value: T, label: string])[];

export function Select<T extends string>({ label, hint, bind, options }: Labelled<T> & { options: Options<T> }) {
  const id = useId();
  return (
    <Field id={id} label={label} hint={hint}>
      <select
        id={id}
        value={bind.value}
        onChange={(event) => (bind.value = event.currentTarget.value as T)}
        aria-describedby={hint ? `${id}-hint` : undefined}
      >
        {options.map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
    </Field>
  );
}

export function Checkbox({ label, hint, bind }: Labelled<boolean>) {
  return (
    <label class="check">
      <input type="checkbox" checked={bind.value} onChange={(event) => (bind.value = event.currentTarget.checked)} />
      <span>
        {label}
        {hint && <span class="hint">{hint}</span>}
      </span>
    </label>
  );
}

export function Segments<T extends string>({ label, bind, options }: Labelled<T> & { options: Options<T> }) {
  const name = useId();
  return (
    <div class="segments" role="radiogroup" aria-label={label}>
      {options.map(([value, text]) => (
        <label key={value}>
          <input type="radio" name={name} checked={bind.value === value} onChange={() => (bind.value = value)} />
          {text}
        </label>
      ))}
    </div>
  );
}

interface AreaProps extends Omit<TextareaHTMLAttributes<HTMLTextAreaElement>, "value" | "onChange"> {
  value: string;
  onText(text: string): void;
  takesFocus?: boolean;
}

/** Grows with its text. */
export function TextArea({ value, onText, takesFocus, ...rest }: AreaProps) {
  const area = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    if (takesFocus) area.current?.focus();
  }, [takesFocus]);
  // Where CSS cannot size it, its lines are the best guess.
  const rows = value.split("\n", 12).length;
  return (
    <textarea ref={area} rows={rows} value={value} onInput={(event) => onText(event.currentTarget.value)} {...rest} />
  );
}
