// What is still to be set up: a model, a settings file that was not taken, and notifications.

import { Bell } from "lucide";
import { api, body } from "../api/client";
import { isAdmin } from "../state/auth";
import { pushObstacle, turnPushOn } from "../state/push";
import { useAction, useResource } from "../state/resource";
import { stored } from "../state/stored";
import { isVisible } from "../state/tabs";
import { message } from "../text/visible";
import { Button } from "../ui/button";
import { CodeBlock } from "../ui/code";
import { Failure, Notice } from "../ui/notice";

export function SetUp() {
  const { value: status, reload } = useResource(
    isAdmin.value ? "status" : null,
    () => body(api.GET("/status")),
    isVisible.value,
  );
  if (!status) return null;
  return (
    <>
      {status.settings_error && (
        <Notice tone="warn">
          The last change to the settings was not taken.
          <p class="hint verbatim">{message(status.settings_error)}</p>
        </Notice>
      )}
      {!status.default_model && (
        <section class="card stack">
          <h2>Connect a model</h2>
          <p>Sayso’s own agent has no model yet. On the daemon’s machine, store a key for one:</p>
          <CodeBlock text="sayso login anthropic" language="sh" isCommand />
          <p class="hint">
            <code>sayso login openai</code> works too, and so does a local server under <code>[providers]</code> in{" "}
            <code>config.toml</code>. An outside agent, such as Claude Code, brings its own. To look around with no key,
            run <code>sayso demo --web</code>.
          </p>
          <div class="actions">
            <Button onClick={reload}>Check again</Button>
          </div>
        </section>
      )}
    </>
  );
}

const isOfferDeclined = stored("push-declined", false);

/** Offered once, where the browser can have it and has not been asked. */
export function PushOffer() {
  const { isBusy, error, run } = useAction();
  if (isOfferDeclined.value || (!error && (pushObstacle() || Notification.permission !== "default"))) return null;
  return (
    <section class="card stack offer">
      <h2>Be told when an agent needs you</h2>
      <p class="hint">This device gets a notification that leads straight to the request.</p>
      <Failure error={error} />
      <div class="actions">
        <Button look="quiet" onClick={() => (isOfferDeclined.value = true)}>
          Not now
        </Button>
        <Button icon={Bell} isOff={isBusy} onClick={() => run(turnPushOn)}>
          Turn on notifications
        </Button>
      </div>
    </section>
  );
}
