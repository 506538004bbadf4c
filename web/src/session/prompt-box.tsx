// Where a prompt is typed, and images are pasted, dropped or picked.

import { ImagePlus, X } from "lucide";
import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import { isSubmitKey, useKeys } from "../state/keys";
import { useAction } from "../state/resource";
import { Button } from "../ui/button";
import { TextArea } from "../ui/fields";
import { Failure } from "../ui/notice";
import { imageFrom, MOST_IMAGES, sourceOf } from "./images";
import { promptOf } from "./prompt";

interface Props {
  place: string;
  placeholder: string;
  /** For the first prompt, which has a form to fill in after it: it takes the focus, and plain Enter is a new line. */
  isFirst?: boolean;
  /** Enter at a desk, or Ctrl-Enter anywhere. */
  onEnter(withControl: boolean): void;
  children?: ComponentChildren;
}

export function PromptBox({ place, placeholder, isFirst, onEnter, children }: Props) {
  const { text, images } = promptOf(place);
  const picker = useRef<HTMLInputElement>(null);
  const { error, run } = useAction();
  const hasKeyboard = matchMedia("(pointer: fine)").matches;
  useKeys({ p: () => document.getElementById("prompt")?.focus() });

  const attach = (event: Event, list?: FileList | null) => {
    const files = [...(list ?? [])];
    if (files.length === 0) return;
    event.preventDefault();
    void run(async () => {
      if (images.value.length + files.length > MOST_IMAGES)
        throw new Error(`a prompt holds ${MOST_IMAGES} images at most`);
      for (const file of files) {
        const image = await imageFrom(file);
        images.value = [...images.value, image];
      }
    });
  };
  const press = (event: KeyboardEvent) => {
    if (event.key === "Escape") (event.target as HTMLElement).blur();
    const isEnter = hasKeyboard && !isFirst && event.key === "Enter" && !event.shiftKey && !event.isComposing;
    if (!isEnter && !isSubmitKey(event)) return;
    event.preventDefault();
    onEnter(isSubmitKey(event));
  };
  const pick = (event: Event) => {
    attach(event, picker.current?.files);
    if (picker.current) picker.current.value = "";
  };
  return (
    <>
      <Failure error={error} />
      <div class="prompt-box">
        {images.value.length > 0 && (
          <ul class="attachments">
            {images.value.map((image, index) => (
              <li key={image}>
                <img src={sourceOf(image)} alt={`Attachment ${index + 1}`} />
                <Button
                  icon={X}
                  label="Remove the image"
                  onClick={() => (images.value = images.value.toSpliced(index, 1))}
                />
              </li>
            ))}
          </ul>
        )}
        <TextArea
          id="prompt"
          aria-label="Prompt"
          placeholder={placeholder}
          takesFocus={isFirst && hasKeyboard}
          value={text.value}
          onText={(typed) => (text.value = typed)}
          onKeyDown={press}
          onPaste={(event) =>
            event.clipboardData?.types.includes("text/plain") || attach(event, event.clipboardData?.files)
          }
          onDrop={(event) => attach(event, event.dataTransfer?.files)}
        />
        <div class="prompt-tools">
          <input ref={picker} type="file" accept="image/*" multiple hidden onChange={pick} />
          <Button look="quiet" icon={ImagePlus} label="Attach an image" onClick={() => picker.current?.click()} />
          {children}
        </div>
      </div>
    </>
  );
}
