// What agents may do unasked because a person once said so.

import { CheckCheck } from "lucide";
import { allPages, api, at } from "../api/client";
import { mayWork } from "../state/auth";
import { useAction, useResource } from "../state/resource";
import { answerCount, sessions } from "../state/roster";
import { isVisible } from "../state/tabs";
import { lastPart, titleOf } from "../text/format";
import { code, prose } from "../text/visible";
import { Button } from "../ui/button";
import { Decider } from "../ui/decider";
import { Empty, Failure, Loaded } from "../ui/notice";
import { Age } from "../ui/time";

function listGrants() {
  return allPages(
    (query) => api.GET("/grants", { params: { query } }),
    (page) => page.grants,
  );
}

export function Grants() {
  const grants = useResource("grants", listGrants, `${answerCount.value} ${isVisible.value}`);
  const { error, run } = useAction();
  const revoke = (id: string) => run(() => api.DELETE("/grants/{id}", at(id)).then(grants.reload));
  const where = (id: string) => {
    const session = sessions.value.get(id);
    return <a href={`#/sessions/${id}`}>{session ? prose(titleOf(session)) : "one session"}</a>;
  };
  return (
    <Loaded from={grants}>
      {(all) => (
        <>
          <Failure error={error} />
          {all.length === 0 && (
            <Empty icon={CheckCheck} title="No grants">
              <p>Answering with “Don’t ask again” makes one. You can take it back here.</p>
            </Empty>
          )}
          <ul class="rows">
            {all.toReversed().map(({ grant_id, rule, scope, project, session_id, granted_by, created_at }) => (
              <li key={grant_id} class="row">
                <span class="row-main">
                  <span class="subject">{code(rule)}</span>
                  <span class="hint">
                    {scope === "session" && session_id
                      ? ["In ", where(session_id)]
                      : prose(`Always in ${lastPart(project)}`)}{" "}
                    · by <Decider of={granted_by} /> · <Age of={created_at} />
                  </span>
                </span>
                {mayWork.value && <Button onClick={() => revoke(grant_id)}>Revoke</Button>}
              </li>
            ))}
          </ul>
        </>
      )}
    </Loaded>
  );
}
