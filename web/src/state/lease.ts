// Shares a few places among all tabs: the newest claims hold them.
//
// A browser gives all tabs of a host six HTTP/1.1 connections, and each stream takes one for good. Web Locks would
// need HTTPS, which a LAN address lacks. A tab that dies without a word costs little: any newer claim outranks it.

import { computed, type ReadonlySignal, signal } from "@preact/signals";

export interface Claim {
  tab: string;
  /** Null when the tab gives up its claim. */
  at: number | null;
}

interface Channel {
  postMessage(claim: Claim): void;
  onmessage: ((event: MessageEvent<Claim>) => void) | null;
}

export class Lease {
  readonly isHeld: ReadonlySignal<boolean>;
  private readonly claims = signal<Record<string, number>>({});

  constructor(
    private readonly channel: Channel,
    private readonly tab: string,
    places: number,
  ) {
    channel.onmessage = ({ data }) => this.note(data);
    this.isHeld = computed(() => {
      const mine = this.claims.value[tab];
      if (mine === undefined) return false;
      const newer = Object.entries(this.claims.value).filter(
        ([other, at]) => at > mine || (at === mine && other > tab),
      );
      return newer.length < places;
    });
  }

  claim(): void {
    this.announce(Math.max(Date.now(), ...Object.values(this.claims.peek()).map((at) => at + 1)));
  }

  release(): void {
    this.announce(null);
  }

  private announce(at: number | null): void {
    this.channel.postMessage({ tab: this.tab, at });
    this.note({ tab: this.tab, at });
  }

  private note({ tab, at }: Claim): void {
    const { [tab]: _, ...others } = this.claims.peek();
    this.claims.value = at === null ? others : { ...others, [tab]: at };
  }
}
