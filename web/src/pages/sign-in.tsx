// The page for a browser that has no token yet.

import { useSignal } from "@preact/signals";
import { pairing, signIn } from "../state/auth";
import { useAction } from "../state/resource";
import { Button } from "../ui/button";
import { TextField } from "../ui/fields";
import { Logo } from "../ui/icon";
import { Failure } from "../ui/notice";
import { TabTitle } from "../ui/page";

export function SignIn() {
  const text = useSignal("");
  const { isBusy, error, run } = useAction();
  const submit = (event: Event) => {
    event.preventDefault();
    pairing.value = "none";
    void run(() => signIn(text.value.trim()));
  };
  return (
    <main class="sign-in">
      <TabTitle text="Sign in" />
      <form class="stack" onSubmit={submit}>
        <Logo />
        <h1>Sign in to Sayso</h1>
        <dl class="ways">
          <dt>
            <code>sayso open</code>
          </dt>
          <dd>signs in a browser on the same machine.</dd>
          <dt>
            <code>sayso pair</code>
          </dt>
          <dd>shows a code to scan or type on any other.</dd>
        </dl>
        <TextField label="Pairing code or token" placeholder="XXXX-XXXX-XXXX" bind={text} isCode isRequired />
        <Failure error={error ?? (pairing.value instanceof Error ? pairing.value : undefined)} />
        <Button type="submit" look="primary" isOff={isBusy}>
          Sign in
        </Button>
      </form>
    </main>
  );
}
