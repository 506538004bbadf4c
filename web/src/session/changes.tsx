// What a session has changed since its start, file by file.

import { ChevronRight, Download, FileCheck, GitFork, GitPullRequestArrow, Undo2 } from "lucide";
import { useState } from "preact/hooks";
import { api, at, body, fetchRaw } from "../api/client";
import type { Schemas, Session } from "../api/types";
import { mayWork } from "../state/auth";
import { useAction, useResource } from "../state/resource";
import { type DiffLine, parseDiff } from "../text/diff";
import { counted } from "../text/format";
import { code } from "../text/visible";
import { Button } from "../ui/button";
import { openDialog } from "../ui/dialog";
import { DiffLines, Tally } from "../ui/diff";
import { Icon } from "../ui/icon";
import { Empty, Failure, Loaded, Notice } from "../ui/notice";
import { Scroller } from "../ui/page";
import { download, ForkDialog, PublishDialog, UndoDialog } from "./results";

const MOST_PATCH = 8_000_000;
const FILES_AT_ONCE = 300;
const FILES_UNFOLDED = 20;
const LINES_UNFOLDED = 400;

async function loadChanges(id: string) {
  const diff = await body(api.GET("/sessions/{id}/workspace/diff", at(id)));
  const patch = diff.files.length > 0 ? await readPatch(id, diff.snapshot_id) : "";
  const parsed = parseDiff(patch);
  // The last file of a patch that was cut short is not whole.
  if (patch.length >= MOST_PATCH) parsed.pop();
  return { ...diff, lines: new Map(parsed.map(({ path, lines }) => [path, lines])) };
}

async function readPatch(id: string, snapshotId: string): Promise<string> {
  const response = await fetchRaw(`/sessions/${id}/workspace/patch?snapshot_id=${snapshotId}`);
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let patch = "";
  while (reader && patch.length < MOST_PATCH) {
    const { done, value } = await reader.read();
    if (done) return patch;
    patch += value;
  }
  await reader?.cancel();
  return patch;
}

export function Changes({ session }: { session: Session }) {
  const id = session.session_id;
  const changes = useResource(id, () => loadChanges(id), session.last_seq);
  const [room, setRoom] = useState(FILES_AT_ONCE);
  return (
    <Scroller>
      <div class="column wide">
        <Toolbar session={session} files={changes.value?.files} />
        <Loaded from={changes}>
          {({ files, lines, excluded_files }) => (
            <>
              {files.length === 0 && (
                <Empty icon={FileCheck} title="No changes">
                  <p>The files are as they were when the session began.</p>
                </Empty>
              )}
              {files.slice(0, room).map((file, index) => (
                <ChangedFile
                  key={file.path}
                  file={file}
                  lines={lines.get(file.path)}
                  isEarly={index < FILES_UNFOLDED}
                />
              ))}
              {files.length > room && <Button onClick={() => setRoom(room + FILES_AT_ONCE)}>Show more files</Button>}
              {excluded_files.length > 0 && (
                <Notice tone="warn">
                  Too large or unreadable to compare: {code(excluded_files.slice(0, 50).join(", "))}
                </Notice>
              )}
            </>
          )}
        </Loaded>
      </div>
    </Scroller>
  );
}

function Toolbar({ session, files = [] }: { session: Session; files?: Schemas["FileDiff"][] }) {
  const { isBusy, error, run } = useAction();
  const sum = (part: "additions" | "deletions") => files.reduce((total, file) => total + file[part], 0);
  const isOurs = mayWork.value && !session.parent_id;
  const isOpen = isOurs && session.status !== "closed";
  return (
    <>
      <div class="toolbar">
        <p class="toolbar-words">
          {counted(files.length, "file")} changed <Tally additions={sum("additions")} deletions={sum("deletions")} />
        </p>
        {isOpen && (
          <Button icon={Undo2} onClick={() => openDialog(<UndoDialog session={session} />)}>
            Undo
          </Button>
        )}
        {isOurs && (
          <Button icon={GitFork} onClick={() => openDialog(<ForkDialog session={session} />)}>
            Fork
          </Button>
        )}
        <Button icon={Download} isOff={isBusy || !files.length} onClick={() => run(() => download(session, "patch"))}>
          Patch
        </Button>
        <Button icon={Download} isOff={isBusy} onClick={() => run(() => download(session, "archive"))}>
          Archive
        </Button>
        {isOpen && (
          <Button
            look="primary"
            icon={GitPullRequestArrow}
            onClick={() => openDialog(<PublishDialog session={session} />)}
          >
            Publish
          </Button>
        )}
      </div>
      <Failure error={error} />
    </>
  );
}

function ChangedFile({ file, lines, isEarly }: { file: Schemas["FileDiff"]; lines?: DiffLine[]; isEarly: boolean }) {
  const { path, old_path, status, additions, deletions } = file;
  const [isOpen, setOpen] = useState(isEarly && status !== "deleted" && additions + deletions <= LINES_UNFOLDED);
  return (
    <details class="file" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary class="file-head">
        <Icon of={ChevronRight} class="chevron" />
        <span class="file-path">{code(old_path ? `${old_path} → ${path}` : path)}</span>
        {status !== "modified" && <span class="badge">{status}</span>}
        <Tally additions={additions} deletions={deletions} />
      </summary>
      {isOpen && lines && <DiffLines path={path} lines={lines} first={2 * LINES_UNFOLDED} />}
      {isOpen && !lines && <p class="hint padded">The changes are too large to show here. The patch has them all.</p>}
    </details>
  );
}
