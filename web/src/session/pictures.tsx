// The images of a prompt or of a call's result. Events only describe them, so they are fetched when shown.

import { api, body } from "../api/client";
import type { EventOf } from "../api/types";
import { useResource } from "../state/resource";
import { Dialog, openDialog } from "../ui/dialog";
import { sourceOf } from "./images";

export function Pictures({ of: { session_id: id, seq, images } }: { of: EventOf<"user_message" | "tool_result"> }) {
  const params = { path: { id }, query: { seq: seq ?? 0 } };
  const { value } = useResource(images?.length ? `${id} ${seq}` : null, () =>
    body(api.GET("/sessions/{id}/images", { params })),
  );
  if (!images?.length) return null;
  return (
    <div class="pictures">
      {images.map((_, index) => {
        const image = value?.images[index];
        const picture = image && <img src={sourceOf(image)} alt={`Attachment ${index + 1}`} />;
        const enlarge = () =>
          openDialog(
            <Dialog title="Image">
              <div class="enlarged">{image && <img src={sourceOf(image)} alt="Enlarged" />}</div>
            </Dialog>,
          );
        return (
          <button key={index} type="button" aria-label={`Enlarge image ${index + 1}`} onClick={enlarge}>
            {picture}
          </button>
        );
      })}
    </div>
  );
}
