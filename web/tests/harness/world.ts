// A disposable installation: the real daemon and a scripted model, behind an untuned nginx under `/sayso/`.

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { vi } from "vitest";
import type { Interaction, Schemas, Session } from "../../src/api/types";
import { Model, type Step } from "./model";

export const REPOSITORY = resolve(import.meta.dirname, "../../..");
export const PATIENCE_MS = Number(process.env.SAYSO_TEST_PATIENCE_MS ?? 60_000);
const BINARY = resolve(REPOSITORY, process.env.SAYSO_BINARY ?? "target/debug/sayso");

/** The browser maps it to loopback. Unlike `localhost` it is no secure context, just as a LAN address is not. */
export const LAN_HOST = "box.test";

export interface Setting {
  /** Null leaves the daemon with no model. */
  model?: string | null;
  config?: string;
}

export function eventually<T>(check: () => T | Promise<T>): Promise<T> {
  return vi.waitFor(check, { timeout: PATIENCE_MS, interval: 25 });
}

export class World {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), "sayso-web-")));
  readonly model = new Model();
  private readonly ports = { daemon: 0, proxy: 0 };
  private daemon?: ChildProcess;
  private nginx?: ChildProcess;
  private readonly env = {
    PATH: process.env.PATH,
    HOME: join(this.root, "home"),
    SAYSO_HOME: join(this.root, "state"),
    SAYSO_WEB_DIST: process.env.SAYSO_WEB_DIST,
    GIT_CONFIG_NOSYSTEM: "1",
    LANG: "C.UTF-8",
  };

  async start({ model = "scripted", config = "" }: Setting = {}): Promise<this> {
    const provider = `[providers.local]\napi = "openai-chat"\nbase_url = "${await this.model.listen()}"`;
    [this.ports.daemon, this.ports.proxy] = await Promise.all([freePort(), freePort()]);
    const price = `[models."local/${model}"]\nprice = { input = 3, output = 15 }`;
    const server = `[server]\npublic_url = "${this.url()}/"`;
    this.write(
      "state/config.toml",
      [model && `model = "local/${model}"\n${provider}\n${price}`, server, config].join("\n"),
    );
    this.write("home/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n");
    const nginx = readFileSync(join(REPOSITORY, "crates/sayso/tests/counterparts/nginx.conf"), "utf8");
    this.write(
      "nginx/nginx.conf",
      nginx.replace("PROXY", `127.0.0.1:${this.ports.proxy}`).replace("DAEMON", this.direct()),
    );
    this.nginx = spawn("nginx", ["-p", join(this.root, "nginx"), "-c", "nginx.conf", "-e", "stderr"], {
      stdio: "ignore",
    });
    await once(this.nginx, "spawn");
    await this.startDaemon();
    return this;
  }

  async stop(): Promise<void> {
    try {
      this.sayso("stop", "--force");
    } finally {
      await Promise.all([kill(this.daemon), kill(this.nginx)]);
      this.model.close();
      rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
    }
  }

  /** The API's root, through the proxy. */
  url(host = LAN_HOST): string {
    return `http://${host}:${this.ports.proxy}/sayso`;
  }

  direct(): string {
    return `http://127.0.0.1:${this.ports.daemon}`;
  }

  async startDaemon(): Promise<void> {
    const listen = `127.0.0.1:${this.ports.daemon}`;
    this.daemon = spawn(BINARY, ["serve", "--listen", listen], { env: this.env, cwd: this.root, stdio: "ignore" });
    await once(this.daemon, "spawn");
    await eventually(() => this.api("GET", "/readyz"));
  }

  /** `kill -9`. The executor lives on. */
  killDaemon(): Promise<void> {
    return kill(this.daemon);
  }

  async api<T>(method: string, path: string, body?: unknown, token = this.read("state/token").trim()): Promise<T> {
    const headers = { authorization: `Bearer ${token}`, accept: "application/json" };
    const response = await fetch(this.url("127.0.0.1") + path, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    return JSON.parse(text || "null");
  }

  sayso(...args: string[]): string {
    return execFileSync(BINARY, args, { env: this.env, cwd: this.root, encoding: "utf8", stdio: "pipe" });
  }

  git(folder: string, ...args: string[]): string {
    return execFileSync("git", args, { env: this.env, cwd: folder, encoding: "utf8", stdio: "pipe" });
  }

  read(...path: string[]): string {
    return readFileSync(resolve(this.root, ...path), "utf8");
  }

  write(path: string, text: string): void {
    mkdirSync(dirname(resolve(this.root, path)), { recursive: true });
    writeFileSync(resolve(this.root, path), text);
  }

  /** A git repository with these files committed. */
  project(name: string, files: Record<string, string>): string {
    const folder = join(this.root, name);
    for (const [path, text] of Object.entries(files)) this.write(join(folder, path), text);
    for (const args of [["init"], ["add", "."], ["commit", "-m", "Start"]]) this.git(folder, ...args);
    return folder;
  }

  /** Starts a session that asks before it does anything, and has the model answer `prompt` with `steps`. */
  async run(prompt: string, steps: Step[], options: Schemas["NewSession"] = {}): Promise<Session> {
    this.model.on(prompt, ...steps);
    const session = await this.api<Session>("POST", "/sessions", { approval_policy: "interactive", ...options });
    await this.api("POST", `/sessions/${session.session_id}/prompt`, { prompt });
    return session;
  }

  /** Waits for a request of this session. */
  request({ session_id }: Session): Promise<Interaction> {
    return eventually(async () => {
      const path = `/interactions?status=pending&session_id=${session_id}`;
      const [request] = (await this.api<Schemas["InteractionList"]>("GET", path)).interactions;
      if (!request) throw new Error("nothing is asked yet");
      return request;
    });
  }

  interaction({ interaction_id }: Interaction): Promise<Interaction> {
    return this.api("GET", `/interactions/${interaction_id}`);
  }

  answer({ interaction_id }: Interaction, answer: Schemas["Answer"], token?: string): Promise<Interaction> {
    return this.api("POST", `/interactions/${interaction_id}/resolve`, answer, token);
  }

  async idle({ session_id }: Pick<Session, "session_id">): Promise<void> {
    await eventually(async () => {
      const { status } = await this.api<Session>("GET", `/sessions/${session_id}`);
      if (status !== "idle") throw new Error(`the session is ${status}`);
    });
  }
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

async function kill(child?: ChildProcess): Promise<void> {
  if (!child?.pid || child.exitCode !== null || child.signalCode !== null) return;
  child.kill("SIGKILL");
  await once(child, "exit");
}
