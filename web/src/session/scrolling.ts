// Keeps a transcript at its end while the reader is there, and still while older events come in above.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { SessionLog } from "./log";

const NEAR_END = 40;
const NEAR_START = 400;

export function useScrolling(log: SessionLog, firstSeq: number | undefined) {
  const scroller = useRef<HTMLElement>(null);
  const [isAway, setAway] = useState(false);
  const last = useRef({ top: 0, fromEnd: 0 }).current;

  const toEnd = () => {
    log.isFollowed = true;
    scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  };

  useLayoutEffect(() => {
    const box = scroller.current;
    if (!box?.firstElementChild) return;
    const measure = () => {
      const isAtEnd = box.scrollHeight - box.scrollTop - box.clientHeight < NEAR_END;
      // Content that grows moves the end away too, but only a person scrolls up.
      if (isAtEnd || box.scrollTop < last.top) log.isFollowed = isAtEnd;
      last.top = box.scrollTop;
      last.fromEnd = box.scrollHeight - box.scrollTop;
      setAway(!log.isFollowed);
    };
    const onScroll = () => {
      measure();
      if (box.scrollTop < NEAR_START && !log.isFollowed) log.loadOlder();
    };
    // What a person unfolds must open downwards, and not push itself off the top.
    const onClick = ({ target }: Event) => {
      if (target instanceof Element && target.closest("summary, .more")) log.isFollowed = false;
    };
    const observer = new ResizeObserver(() => {
      if (log.isFollowed) box.scrollTop = box.scrollHeight;
      measure();
    });
    observer.observe(box);
    observer.observe(box.firstElementChild);
    const ended = new AbortController();
    const { signal } = ended;
    box.addEventListener("scroll", onScroll, { passive: true, signal });
    box.addEventListener("click", onClick, { signal });
    return () => {
      observer.disconnect();
      ended.abort();
    };
  }, [log, last]);

  useLayoutEffect(() => {
    const box = scroller.current;
    if (box && !log.isFollowed) box.scrollTop = box.scrollHeight - last.fromEnd;
  }, [firstSeq]);

  return { scroller, isAway, toEnd };
}
