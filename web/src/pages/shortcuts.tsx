// The list of keyboard shortcuts.

import { Dialog } from "../ui/dialog";

const GROUPS: Record<string, [keys: string, does: string][]> = {
  "A request": [
    ["A", "Approve, or send the answer"],
    ["R", "Reject"],
    ["E", "Edit, then approve"],
    ["D", "Don’t ask again: then S for the session, or W for always"],
    ["1…9", "Pick an option"],
    ["J K", "Next, previous"],
    ["O", "Open its session"],
  ],
  "A session": [
    ["P", "Write a prompt"],
    ["Enter", "Send, or queue"],
    ["Ctrl Enter", "Steer the running turn"],
    ["T C", "Transcript, changes"],
  ],
  Anywhere: [
    ["Ctrl K", "Jump to a session or a page"],
    ["I L N", "Inbox, list of sessions, new session"],
    ["?", "This list"],
  ],
};

export function Shortcuts() {
  return (
    <Dialog title="Keyboard shortcuts">
      <div class="stack">
        {Object.entries(GROUPS).map(([name, shortcuts]) => (
          <section key={name}>
            <h3 class="label">{name}</h3>
            <dl class="shortcuts">
              {shortcuts.map(([keys, does]) => (
                <div key={keys}>
                  <dt>{does}</dt>
                  <dd>
                    {keys.split(" ").map((key) => (
                      <kbd key={key} class="key">
                        {key}
                      </kbd>
                    ))}
                  </dd>
                </div>
              ))}
            </dl>
          </section>
        ))}
      </div>
    </Dialog>
  );
}
