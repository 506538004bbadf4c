// Hooks that fetch. They fetch again when the feed says that something changed, and never on a timer.

import { computed } from "@preact/signals";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { api, at, body } from "../api/client";
import type { Session } from "../api/types";
import { epoch, learnSession, sessions } from "./roster";

export interface Resource<T> {
  value?: T;
  error?: Error;
  reload(): void;
}

/**
 * `key` names what is fetched: a new one drops the old value, and null fetches nothing. A new `version` keeps the old
 * value on show. One fetch runs at a time, however fast versions come.
 */
export function useResource<T>(key: string | null, load: () => Promise<T>, version?: unknown): Resource<T> {
  const [result, setResult] = useState<{ key: string; value?: T; error?: Error }>();
  const latest = useRef({ key, load });
  latest.current = { key, load };
  const reload = useMemo(
    () =>
      oneAtATime(async () => {
        const { key, load } = latest.current;
        if (key === null) return;
        try {
          setResult({ key, value: await load() });
        } catch (error) {
          setResult((last) => ({ ...(last?.key === key && last), key, error: error as Error }));
        }
      }),
    [],
  );
  const snapshot = epoch.value;
  useEffect(reload, [key, version, snapshot]);
  return { ...(result?.key === key && result), reload };
}

/** Calls that come while `work` runs make it run once more. */
export function oneAtATime(work: () => Promise<void>): () => void {
  let isRunning = false;
  let isWanted = false;
  const run = async () => {
    isRunning = true;
    while (isWanted) {
      isWanted = false;
      await work();
    }
    isRunning = false;
  };
  return () => {
    isWanted = true;
    if (!isRunning) void run();
  };
}

/** A session, live. One that the feed has not listed is fetched. */
export function useSession(id: string): { session?: Session; error?: Error } {
  const session = useMemo(() => computed(() => sessions.value.get(id)), [id]).value;
  const { error } = useResource(session ? null : id, () => body(api.GET("/sessions/{id}", at(id))).then(learnSession));
  return { session, error };
}

/** Runs what a person asked for, once at a time, and keeps its failure to show. */
export function useAction() {
  const [state, setState] = useState<{ isBusy: boolean; error?: Error }>({ isBusy: false });
  const isRunning = useRef(false);
  const run = async (work: () => Promise<unknown>): Promise<void> => {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ isBusy: true });
    try {
      await work();
      setState({ isBusy: false });
    } catch (error) {
      setState({ isBusy: false, error: error as Error });
    } finally {
      isRunning.current = false;
    }
  };
  return { ...state, run };
}
