import { $ as GitBranch, A as ShieldQuestionMark, At as k, B as Pencil, C as Undo2, Ct as Bell, D as SquarePen, Dt as Archive, E as SquareTerminal, Et as ArrowDown, F as ScrollText, G as ListChecks, H as MessageSquare, I as Scale, J as Inbox$1, K as KeyRound, L as QrCode, M as Settings$1, N as Server, O as Smartphone, Ot as $, P as Search, Q as GitFork, R as Plug, S as Wallet, St as BookOpen, T as Square, Tt as ArrowUp, U as MessageSquareReply, V as MessagesSquare, W as ListTodo, X as Globe, Y as ImagePlus, Z as GitPullRequestArrow, _ as s, _t as ChevronLeft, a as useSignal, at as FileCheck, b as Wrench, bt as Brain, c as p, ct as Copy, d as createClient, dt as Circle, et as Folder$1, f as A, ft as CircleQuestionMark, g as j, gt as ChevronRight, h as d, ht as CircleCheck, i as useComputed, it as FileDiff, j as ShieldCheck, k as SlidersHorizontal, kt as J, l as x, lt as Compass, m as b, mt as CircleDot, n as _$1, nt as FilePlus, o as f, ot as Ellipsis, p as _, pt as CircleExclamationPoint, q as Info, r as a, rt as FilePen, s as n, st as Download, t as createParser, tt as FileText, u as y, ut as ClockExclamationPoint, v as y$1, vt as Check, w as TriangleExclamationPoint, wt as Ban, x as WifiOff, xt as Bot, y as X, yt as CheckCheck, z as Plus } from "./vendor.js";
var NAMESPACE = `sayso:${new URL(".", location.href).pathname}`;
var known = new Map();
function stored(name, empty) {
	const key = NAMESPACE + name;
	const existing = known.get(key);
	if (existing) return existing.value;
	const value = y(read$1(key) ?? empty);
	known.set(key, {
		value,
		empty
	});
	value.subscribe((now) => write(key, JSON.stringify(now) === JSON.stringify(empty) ? null : JSON.stringify(now)));
	return value;
}
addEventListener("storage", ({ key }) => {
	const entry = key === null ? void 0 : known.get(key);
	if (key !== null && entry) entry.value.value = read$1(key) ?? entry.empty;
});
function read$1(key) {
	try {
		return JSON.parse(localStorage.getItem(key) ?? "null");
	} catch {
		return null;
	}
}
function write(key, text) {
	try {
		if (text === null) localStorage.removeItem(key);
		else if (localStorage.getItem(key) !== text) localStorage.setItem(key, text);
	} catch {}
}
var root = new URL("..", location.href).href.replace(/\/$/, "");
var token = stored("token", null);
var ApiError = class extends Error {
	status;
	interaction;
	code;
	hint;
	constructor(status, problem, interaction) {
		super(problem.message);
		this.status = status;
		this.interaction = interaction;
		this.code = problem.code;
		this.hint = problem.hint;
	}
};
var UNREACHABLE = {
	code: "unreachable",
	message: "the daemon did not answer",
	hint: "nothing that you typed is lost: try again once it is back"
};
async function send(request) {
	const sent = token.peek();
	if (sent && !request.headers.has("authorization")) request.headers.set("authorization", `Bearer ${sent}`);
	const response = await fetch(request, { cache: "no-store" }).catch(() => {
		throw new ApiError(0, UNREACHABLE);
	});
	if (response.ok) return response;
	const reply = await response.json().catch(() => null);
	if (!reply?.error?.message) throw fromProxy(response.status);
	const isOurs = request.headers.get("authorization") === `Bearer ${token.peek()}`;
	if (reply.error.code === "unauthorized" && isOurs) token.value = null;
	throw new ApiError(response.status, reply.error, reply.interaction);
}
function fromProxy(status) {
	if (status >= 500) return new ApiError(0, UNREACHABLE);
	const hint = status === 413 ? "raise its limit on bodies, which in nginx is `client_max_body_size`" : void 0;
	return new ApiError(status, {
		code: "proxy",
		message: `a proxy before the daemon refused this with ${status}`,
		hint
	});
}
var api = createClient({
	baseUrl: root,
	fetch: send,
	headers: { accept: "application/json" }
});
function fetchRaw(path, init) {
	return send(new Request(root + path, init));
}
async function body(call) {
	return (await call).data;
}
function at(id) {
	return { params: { path: { id } } };
}
async function upTo(most, get, itemsOf) {
	const items = [];
	let cursor;
	do {
		const page = await body(get({
			limit: Math.min(1e3, most - items.length),
			cursor
		}));
		items.push(...itemsOf(page));
		cursor = page.next_cursor ?? void 0;
	} while (cursor && items.length < most);
	return items;
}
function allPages(get, itemsOf) {
	return upTo(Number.POSITIVE_INFINITY, get, itemsOf);
}
async function eventsBefore(id, limit, before = Number.MAX_SAFE_INTEGER) {
	const params = {
		path: { id },
		query: {
			before,
			limit
		}
	};
	return await body(api.GET("/sessions/{id}/events", { params }));
}
function randomId() {
	return Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(36)).join("-");
}
var MISSED_LOOKED_UP = 20;
var sessions = y(new Map());
var interactions = y(new Map());
var executors = y(new Map());
var usage = y(null);
var epoch = y(0);
var answerCount = y(0);
var unlisted = y({
	interactions: 0,
	sessions: 0
});
var pending = p(() => [...interactions.value.values()].filter(({ status }) => status === "pending").sort(oldestFirst));
var pendingCount = p(() => pending.value.length + unlisted.value.interactions);
var needsSnapshot = p(() => unlisted.value.interactions > 0 && pending.value.length < 100);
function oldestFirst(a, b) {
	return Date.parse(a.created_at) - Date.parse(b.created_at);
}
function applyItem(item) {
	switch (item.type) {
		case "snapshot":
			replaceAll(item);
			break;
		case "interaction_requested":
			learnInteraction(item.interaction);
			break;
		case "interaction_resolved":
			learnInteraction(item.interaction);
			answerCount.value++;
			break;
		case "session_changed":
			learnSession(item.session);
			break;
		case "session_removed":
			forgetSession(item.session_id);
			break;
		case "executor_changed":
			put(executors, item.executor.name, item.executor);
			break;
		case "executor_removed":
			keep$1(executors, ({ name }) => name !== item.name);
			break;
		case "usage_changed": usage.value = item.usage;
	}
}
function learnInteraction(interaction) {
	const known = interactions.peek().get(interaction.interaction_id);
	if (known && (known.status !== "pending" || interaction.status === "pending")) return;
	put(interactions, interaction.interaction_id, interaction);
}
function learnSession(session) {
	const known = sessions.peek().get(session.session_id);
	if (!known || known.last_seq <= session.last_seq) put(sessions, session.session_id, session);
}
function forgetSession(id) {
	keep$1(sessions, ({ session_id }) => session_id !== id);
	keep$1(interactions, ({ session_id }) => session_id !== id);
}
function forgetAll() {
	interactions.value = new Map();
	sessions.value = new Map();
	executors.value = new Map();
	unlisted.value = {
		interactions: 0,
		sessions: 0
	};
	epoch.value = 0;
}
function replaceAll(snapshot) {
	const listed = new Set(snapshot.interactions.map(({ interaction_id }) => interaction_id));
	const lookedUp = pending.peek().filter(({ interaction_id }) => !listed.has(interaction_id)).slice(0, MISSED_LOOKED_UP);
	const all = [
		...[...interactions.peek().values()].filter(({ status }) => status !== "pending").slice(-200),
		...lookedUp,
		...snapshot.interactions
	];
	interactions.value = new Map(all.map((interaction) => [interaction.interaction_id, interaction]));
	sessions.value = new Map(snapshot.sessions.map((session) => [session.session_id, session]));
	executors.value = new Map(snapshot.executors.map((executor) => [executor.name, executor]));
	usage.value = snapshot.usage;
	unlisted.value = {
		interactions: snapshot.interactions_total - snapshot.interactions.length,
		sessions: snapshot.sessions_total - snapshot.sessions.length
	};
	epoch.value++;
	for (const { interaction_id: id } of lookedUp) {
		const forget = () => keep$1(interactions, ({ interaction_id }) => interaction_id !== id);
		body(api.GET("/interactions/{id}", at(id))).then(learnInteraction, forget);
	}
}
function put(map, key, value) {
	map.value = new Map(map.peek()).set(key, value);
}
function keep$1(map, isKept) {
	map.value = new Map([...map.peek()].filter(([, value]) => isKept(value)));
}
function pushObstacle() {
	if (!isSecureContext) return "Browsers allow notifications only over HTTPS or on localhost.";
	if (!("PushManager" in window)) return "This browser has no push. On an iPhone, add Sayso to the Home Screen first.";
	if (Notification.permission === "denied") return "Notifications are blocked in this browser’s settings for this site.";
}
async function registration() {
	return navigator.serviceWorker?.getRegistration();
}
async function subscription() {
	return (await registration())?.pushManager?.getSubscription();
}
async function isPushOn() {
	return Boolean(await subscription()) && (await body(api.GET("/push"))).subscribed;
}
async function turnPushOn() {
	if (await Notification.requestPermission() !== "granted") throw new Error("the browser did not allow notifications");
	const { public_key } = await body(api.GET("/push"));
	await dropSubscription();
	const { pushManager } = await navigator.serviceWorker.ready;
	const made = await pushManager.subscribe({
		userVisibleOnly: true,
		applicationServerKey: public_key
	});
	await api.PUT("/push/subscription", { body: made.toJSON() });
}
async function turnPushOff() {
	await api.DELETE("/push/subscription");
	await dropSubscription();
}
async function dropSubscription() {
	await (await subscription())?.unsubscribe();
}
async function testPush() {
	const { error } = await body(api.POST("/push/test"));
	if (error) throw new Error(error);
}
function followInBadges() {
	return x(() => {
		const known = interactions.value;
		navigator.setAppBadge?.(pendingCount.value).catch(() => {});
		const tidy = async () => {
			for (const notification of await (await registration())?.getNotifications() ?? []) {
				const status = known.get(notification.tag)?.status;
				if (status && status !== "pending") notification.close();
			}
		};
		tidy().catch(() => {});
	});
}
var hash = y(location.hash);
addEventListener("hashchange", () => {
	hash.value = location.hash;
});
var route = p(() => /^#\/[\w/-]*$/.test(hash.value) ? hash.value.split("/").slice(1) : []);
function go(to) {
	location.hash = to;
}
function redirect(to) {
	history.replaceState(null, "", to);
	hash.value = location.hash;
}
var caller = stored("caller", null);
var isPaired = stored("paired", false);
var isAdmin = p(() => caller.value?.role === "admin");
var mayWork = p(() => isAdmin.value || caller.value?.role === "member");
var mayAnswer = p(() => mayWork.value || caller.value?.role === "approver");
var pairing = y("none");
async function pairFromLink() {
	const fragment = new URLSearchParams(location.hash.slice(1));
	const code = fragment.get("pair");
	if (code === null) return;
	redirect(`#${fragment.get("next")?.replace(/^#/, "") ?? "/inbox"}`);
	pairing.value = "busy";
	try {
		await (token.value !== null && await api.GET("/whoami").then(Boolean, () => false) ? spoil(code).catch(() => {}) : pair(code));
		pairing.value = "none";
	} catch (error) {
		pairing.value = error;
	}
}
async function signIn(text) {
	const code = /[#&]pair=([^&]+)/.exec(text)?.[1];
	if (code) return pair(code);
	if (!/^[ -~]+$/.test(text)) throw new Error("that is neither a pairing code nor a token");
	if (!(text.length < 24)) return adopt(text);
	await pair(text).catch((error) => adopt(text).catch(() => Promise.reject(error)));
}
async function pair(code) {
	await adopt((await body(api.POST("/pair", { body: {
		code,
		name: deviceName()
	} }))).token ?? "");
	isPaired.value = true;
}
async function spoil(code) {
	const made = await body(api.POST("/pair", { body: { code } }));
	await api.DELETE("/tokens/{id}", {
		...at(made.token_id),
		headers: { authorization: `Bearer ${made.token}` }
	});
}
async function adopt(secret) {
	const who = await body(api.GET("/whoami", { headers: { authorization: `Bearer ${secret}` } }));
	if (who.role === "executor" || who.role === "monitor") throw new ApiError(403, {
		code: "forbidden",
		message: `a token with the role ${who.role} cannot sign in`,
		hint: "pair this device with `sayso pair`"
	});
	caller.value = who;
	isPaired.value = false;
	token.value = secret;
}
async function signOut() {
	const id = caller.value?.token_id;
	await Promise.allSettled([dropSubscription(), isPaired.value && id && api.DELETE("/tokens/{id}", at(id))]);
	caller.value = null;
	token.value = null;
}
function deviceName() {
	const first = (names) => names.find((name) => navigator.userAgent.includes(name));
	const browser = first([
		"Firefox",
		"Edg",
		"Chrome",
		"Safari"
	])?.replace("Edg", "Edge") ?? "A browser";
	const system = first([
		"iPhone",
		"iPad",
		"Android",
		"Mac",
		"Windows",
		"Linux"
	]);
	return system ? `${browser} on ${system}` : browser;
}
var LETTER_GAP_MS = 400;
var REST_MS = 1200;
var hasShortcuts = stored("shortcuts", true);
var strayAt = 0;
var heldBack;
function useKeys(keys, isActive = true) {
	const latest = _(keys);
	latest.current = keys;
	d(() => {
		if (!isActive) return;
		const press = (event) => {
			const action = latest.current[event.key];
			if (!action || !isShortcut(event)) return;
			event.preventDefault();
			action();
		};
		document.addEventListener("keydown", press);
		return () => document.removeEventListener("keydown", press);
	}, [isActive]);
}
function unlessInWord(action) {
	return () => {
		heldBack = window.setTimeout(() => {
			heldBack = void 0;
			action();
		}, LETTER_GAP_MS);
	};
}
addEventListener("keydown", () => {
	if (heldBack !== void 0) strayAt = Date.now();
	clearTimeout(heldBack);
	heldBack = void 0;
}, { capture: true });
addEventListener("keydown", (event) => {
	if (event.key?.length === 1 && isLoose(event)) strayAt = Date.now();
});
function isLoose(event) {
	return !(event.target instanceof Element && event.target.matches("textarea, select, input:not([type=radio], [type=checkbox])") || event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.defaultPrevented);
}
function isShortcut(event) {
	const isRested = Date.now() - strayAt > REST_MS;
	return hasShortcuts.peek() && isLoose(event) && isRested && !document.querySelector("dialog[open]");
}
function isSubmitKey(event) {
	return event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.isComposing;
}
function useResource(key, load, version) {
	const [result, setResult] = s();
	const latest = _({
		key,
		load
	});
	latest.current = {
		key,
		load
	};
	const reload = A(() => oneAtATime(async () => {
		const { key, load } = latest.current;
		if (key === null) return;
		try {
			setResult({
				key,
				value: await load()
			});
		} catch (error) {
			setResult((last) => ({
				...last?.key === key && last,
				key,
				error
			}));
		}
	}), []);
	const snapshot = epoch.value;
	y$1(reload, [
		key,
		version,
		snapshot
	]);
	return {
		...result?.key === key && result,
		reload
	};
}
function oneAtATime(work) {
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
		if (!isRunning) run();
	};
}
function useSession(id) {
	const session = A(() => p(() => sessions.value.get(id)), [id]).value;
	const { error } = useResource(session ? null : id, () => body(api.GET("/sessions/{id}", at(id))).then(learnSession));
	return {
		session,
		error
	};
}
function useAction() {
	const [state, setState] = s({ isBusy: false });
	const isRunning = _(false);
	const run = async (work) => {
		if (isRunning.current) return;
		isRunning.current = true;
		setState({ isBusy: true });
		try {
			await work();
			setState({ isBusy: false });
		} catch (error) {
			setState({
				isBusy: false,
				error
			});
		} finally {
			isRunning.current = false;
		}
	};
	return {
		...state,
		run
	};
}
function age(time, now) {
	const minutes = Math.floor((now - Date.parse(time)) / 6e4);
	if (minutes < 1) return "just now";
	if (minutes < 60) return `${minutes}m ago`;
	return minutes < 2880 ? `${Math.floor(minutes / 60)}h ago` : `${Math.floor(minutes / 1440)}d ago`;
}
function duration(ms) {
	const seconds = Math.max(0, Math.round(ms / 1e3));
	if (seconds < 60) return `${seconds}s`;
	const minutes = Math.floor(seconds / 60);
	if (minutes < 60) return `${minutes}m ${seconds % 60}s`;
	return `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}
function moment(time) {
	return new Date(time).toLocaleString(void 0, {
		dateStyle: "medium",
		timeStyle: "short"
	});
}
function dollars(amount) {
	if (amount > 0 && amount < .005) return "<$0.01";
	return `$${amount.toLocaleString("en", {
		minimumFractionDigits: 2,
		maximumFractionDigits: 2
	})}`;
}
var COMPACT = new Intl.NumberFormat("en", {
	notation: "compact",
	maximumFractionDigits: 1
});
function compact(count) {
	return COMPACT.format(count);
}
function counted(count, noun) {
	return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
function lastPart(path) {
	return path.split("/").findLast(Boolean) ?? path;
}
function ownerName(owner) {
	return owner.replace(/^(owner:[\da-f]{8})[\da-f]+$/, "$1");
}
function titleOf(session) {
	return session.title || "Untitled session";
}
function projectOf(session) {
	return session.workspace === "empty" ? "scratch folder" : lastPart(session.project).replace(/\.git$/, "");
}
function sentence(text) {
	const capital = text.replace(/^[a-z](?=[a-z']*[ ,:])/, (letter) => letter.toUpperCase());
	return /[.!?…]$/.test(capital) ? capital : `${capital}.`;
}
var IN_CODE = /((?![\n\t ])[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u;
var IN_PROSE = /((?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069\u{e0000}-\u{e007f}])/u;
var NAMES = {
	"\0": "NUL",
	"\x07": "BEL",
	"\b": "BS",
	"\r": "CR",
	"\x1B": "ESC"
};
function nameOf(character) {
	return NAMES[character] ?? `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
}
function spelled(text, hidden = IN_PROSE) {
	return text.replace(new RegExp(hidden, "gu"), (character) => `‹${nameOf(character)}›`);
}
function settledOutput(output) {
	return output.replace(/\x1b\[[\d;]*[mK]/g, "").split("\n").map((line) => line.split("\r").findLast(Boolean) ?? "").join("\n");
}
var MOST_MARKS = 500;
function reveal(text, hidden) {
	if (!hidden.test(text)) return text;
	const parts = text.split(hidden);
	if (parts.length > 2 * MOST_MARKS) return spelled(text, hidden);
	return parts.map((part, index) => index % 2 ? a("span", {
		class: "hidden-character",
		children: nameOf(part)
	}) : part);
}
function code(text) {
	return reveal(text, IN_CODE);
}
function prose(text) {
	return reveal(text, IN_PROSE);
}
function message(text) {
	return text.split(/`([^`]+)`/).map((part, index) => index % 2 ? a("code", { children: code(part) }) : prose(part));
}
function Icon({ of, class: extra = "" }) {
	return a("svg", {
		class: `icon ${extra}`,
		viewBox: "0 0 24 24",
		"aria-hidden": "true",
		children: of.map(([tag, attributes]) => k(tag, { ...attributes }))
	});
}
function Logo() {
	return a("img", {
		class: "logo",
		src: "./icon.svg",
		alt: ""
	});
}
function Spinner() {
	return a("span", {
		class: "spinner",
		"aria-hidden": "true"
	});
}
function Button({ children, icon, label, look, type, shortcut, isOff, isExpanded, onClick }) {
	return a("button", {
		type: type ?? "button",
		class: `button ${look ?? ""} ${children ? "" : "square"}`,
		"aria-label": label,
		title: label,
		"aria-disabled": isOff,
		"aria-expanded": isExpanded,
		"aria-keyshortcuts": shortcut,
		onClick: (event) => isOff ? event.preventDefault() : onClick?.(),
		children: [
			icon && a(Icon, { of: icon }),
			children && a("span", { children }),
			shortcut && a(Key, { name: shortcut })
		]
	});
}
function Key({ name }) {
	return a("span", {
		class: "key",
		"aria-hidden": "true",
		children: name
	});
}
function CopyButton({ text }) {
	const [isCopied, setCopied] = s(false);
	if (!navigator.clipboard) return null;
	const copy = async () => {
		await navigator.clipboard.writeText(text);
		setCopied(true);
		setTimeout(() => setCopied(false), 1500);
	};
	return a(Button, {
		look: "quiet",
		icon: isCopied ? Check : Copy,
		label: isCopied ? "Copied" : "Copy",
		onClick: copy
	});
}
var ICONS$1 = {
	info: Info,
	warn: TriangleExclamationPoint,
	bad: CircleExclamationPoint
};
function Notice({ tone, children }) {
	return a("div", {
		class: `notice tone-${tone}`,
		children: [a(Icon, { of: ICONS$1[tone] }), a("div", { children })]
	});
}
function Failure({ error }) {
	if (!error) return null;
	return a("div", {
		role: "alert",
		children: a(Notice, {
			tone: "bad",
			children: [message(sentence(error.message)), error instanceof ApiError && error.hint && a("p", {
				class: "hint",
				children: message(sentence(error.hint))
			})]
		})
	});
}
function Empty({ icon, title, children }) {
	return a("div", {
		class: "empty",
		children: [
			a("span", {
				class: "empty-icon",
				children: a(Icon, { of: icon })
			}),
			a("h2", { children: title }),
			children
		]
	});
}
function Loading() {
	return a("div", {
		class: "loading",
		role: "status",
		"aria-label": "Loading",
		children: a(Spinner, {})
	});
}
function Loaded({ from, children }) {
	const isOffline = from.error instanceof ApiError && from.error.status === 0;
	if (from.value === void 0) return from.error ? a(Failure, { error: from.error }) : a(Loading, {});
	return a($, { children: [!isOffline && a(Failure, { error: from.error }), children(from.value)] });
}
function Page({ title, aside, tabs, isWide, children }) {
	return a($, { children: [a("header", {
		class: "bar",
		children: [a("div", {
			class: "bar-row",
			children: [
				a("h1", { children: title }),
				a(TabTitle, { text: title }),
				aside
			]
		}), tabs]
	}), a(Scroller, { children: a("div", {
		class: isWide ? "column wide" : "column",
		children
	}) })] });
}
function Scroller({ children }) {
	return a("div", {
		class: "scroller",
		tabIndex: 0,
		children
	});
}
function TabTitle({ text }) {
	const count = pendingCount.value;
	y$1(() => {
		document.title = `${count ? `(${count}) ` : ""}${spelled(text)} · Sayso`;
	}, [text, count]);
	return null;
}
function Tabs({ label, current, links }) {
	return a("nav", {
		class: "tabs",
		"aria-label": label,
		children: links.map(([href, text]) => a("a", {
			href,
			"aria-current": href === current ? "page" : void 0,
			children: text
		}, href))
	});
}
var WAITS = {
	executor: "Waiting for its executor",
	provider: "Waiting for the model",
	capacity: "Waiting for room"
};
var WORDS = {
	idle: "Idle",
	running: "Working",
	needs_input: "Needs you",
	closed: "Closed"
};
function statusOf({ status, waiting_for, pending }) {
	if (pending > 0) return {
		look: "needs_input",
		words: "Needs you"
	};
	if (waiting_for) return {
		look: "waiting",
		words: WAITS[waiting_for] ?? "Waiting"
	};
	return {
		look: status,
		words: WORDS[status] ?? status
	};
}
function StatusMark({ session }) {
	const { look, words } = statusOf(session);
	return a("span", {
		class: `mark ${look}`,
		role: "img",
		"aria-label": words,
		title: words
	});
}
var now = y(Date.now());
setInterval(() => {
	now.value = Date.now();
}, 1e4);
function Age({ of }) {
	return a("time", {
		dateTime: of,
		title: moment(of),
		children: age(of, now.value)
	});
}
var ROWS_AT_ONCE$1 = 100;
var GROUPS$1 = [
	"Needs you",
	"Working",
	"Idle",
	"Closed"
];
function rankOf({ status, pending }) {
	return pending > 0 ? 0 : status === "running" ? 1 : status === "closed" ? 3 : 2;
}
function byUrgency(a, b) {
	const time = (session) => Date.parse(rankOf(session) < 2 ? session.created_at : session.updated_at);
	return rankOf(a) - rankOf(b) || time(b) - time(a);
}
function matches(session, query) {
	const { title, project, branch, agent, model, owner, session_id } = session;
	const text = [
		title,
		project,
		branch,
		agent,
		model,
		owner,
		session_id
	].join(" ").toLowerCase();
	return query.toLowerCase().split(/\s+/).every((word) => text.includes(word));
}
function Sessions() {
	const typed = useSignal("");
	const [room, setRoom] = s(ROWS_AT_ONCE$1);
	useKeys({ "/": () => document.getElementById("search")?.focus() });
	const query = typed.value.trim();
	const older = useResource(unlisted.value.sessions > 0 ? "older" : null, () => search(query, room), `${room} ${query}`);
	const found = [...new Map([...(older.value ?? []).map((session) => [session.session_id, session]), ...sessions.value]).values()].filter((session) => !session.parent_id && matches(session, query)).sort(byUrgency);
	const shown = found.slice(0, room);
	const start = mayWork.value && a("a", {
		class: "button primary",
		href: "#/new",
		children: [a(Icon, { of: Plus }), " New session"]
	});
	return a(Page, {
		title: "Sessions",
		aside: start,
		children: [
			a("label", {
				class: "search",
				children: [a(Icon, { of: Search }), a("input", {
					id: "search",
					type: "search",
					"aria-label": "Search the sessions",
					placeholder: "Search by title, project or branch",
					value: typed.value,
					onInput: (event) => typed.value = event.currentTarget.value
				})]
			}),
			a(Failure, { error: older.error }),
			epoch.value === 0 && a(Loading, {}),
			epoch.value > 0 && found.length === 0 && a(Empty, {
				icon: MessagesSquare,
				title: query ? "No session matches" : "No sessions yet"
			}),
			GROUPS$1.map((name, rank) => a(Group$1, {
				name,
				members: shown.filter((session) => rankOf(session) === rank)
			}, name)),
			found.length > room && a(Button, {
				onClick: () => setRoom(room + ROWS_AT_ONCE$1),
				children: "Show more"
			})
		]
	});
}
function search(q, room) {
	return upTo(room + 1, (page) => api.GET("/sessions", { params: { query: {
		...page,
		q: q || void 0,
		top_level: true
	} } }), (page) => page.sessions);
}
function Group$1({ name, members }) {
	if (members.length === 0) return null;
	return a("section", {
		class: "group",
		children: [a("h2", {
			class: "label",
			children: name
		}), a("ul", {
			class: "rows",
			children: members.map((session) => a("li", { children: a(Row$3, { session }) }, session.session_id))
		})]
	});
}
function Row$3({ session }) {
	const { session_id, agent, model, usage, pending, updated_at } = session;
	const facts = [
		projectOf(session),
		agent === "builtin" ? lastPart(model) : agent,
		usage.cost_usd && dollars(usage.cost_usd)
	];
	return a("a", {
		class: "row",
		href: `#/sessions/${session_id}`,
		children: [
			a(StatusMark, { session }),
			a("span", {
				class: "row-main",
				children: [a("span", {
					class: "row-title",
					children: prose(titleOf(session))
				}), a("span", {
					class: "hint",
					children: prose(facts.filter(Boolean).join(" · "))
				})]
			}),
			pending > 1 && a("span", {
				class: "count",
				children: pending
			}),
			a(Age, { of: updated_at })
		]
	});
}
var SESSIONS_LISTED = 30;
var PLACES = [
	{
		name: "Inbox",
		icon: Inbox$1,
		path: "inbox",
		also: ["", "interactions"]
	},
	{
		name: "Sessions",
		icon: MessagesSquare,
		path: "sessions",
		also: ["new"]
	},
	{
		name: "Oversight",
		icon: ShieldCheck,
		path: "oversight",
		also: []
	},
	{
		name: "Settings",
		icon: Settings$1,
		path: "settings",
		also: []
	}
];
function Navigation() {
	const [page = "", id] = route.value;
	const isInSession = page === "sessions" && Boolean(id);
	return a("nav", {
		class: "side",
		"aria-label": "Main",
		children: [
			a("button", {
				type: "button",
				class: "button skip",
				onClick: () => document.querySelector(".scroller")?.focus(),
				children: "Skip to the content"
			}),
			a("div", {
				class: "brand",
				children: [
					a(Logo, {}),
					a("span", { children: "Sayso" }),
					mayWork.value && a("a", {
						class: "button quiet square",
						href: "#/new",
						"aria-label": "New session",
						title: "New session",
						children: a(Icon, { of: SquarePen })
					})
				]
			}),
			a("div", {
				class: "places",
				children: PLACES.map(({ name, icon, path, also }) => a("a", {
					href: `#/${path}`,
					"aria-current": !isInSession && [path, ...also].includes(page) ? "page" : void 0,
					children: [
						a(Icon, { of: icon }),
						name,
						path === "inbox" && pendingCount.value > 0 && a("span", {
							class: "count",
							children: pendingCount
						})
					]
				}, path))
			}),
			a(OpenSessions, { current: isInSession ? id : void 0 })
		]
	});
}
function OpenSessions({ current }) {
	const listed = [...sessions.value.values()].filter(({ status, parent_id }) => status !== "closed" && !parent_id).sort(byUrgency).slice(0, SESSIONS_LISTED);
	return a("div", {
		class: "side-sessions",
		children: [listed.length > 0 && a("p", {
			class: "label",
			children: "Open sessions"
		}), listed.map((session) => a("a", {
			href: `#/sessions/${session.session_id}`,
			"aria-current": session.session_id === current ? "page" : void 0,
			children: [a(StatusMark, { session }), a("span", { children: prose(titleOf(session)) })]
		}, session.session_id))]
	});
}
var LONGEST_LINE = 2e3;
var KEYWORDS = "abstract|and|as|async|await|break|case|catch|class|const|continue|def|default|defer|elif|else|end|enum|except|export|extends|false|False|final|finally|fn|for|from|func|function|if|impl|implements|import|in|interface|is|lambda|let|loop|match|mod|mut|new|nil|None|not|null|or|package|pass|private|protected|pub|public|raise|return|self|static|struct|super|switch|this|throw|trait|true|True|try|type|typeof|undefined|use|var|void|where|while|with|yield";
var DOUBLE = String.raw`"(?:[^"\\]|\\.)*"`;
var QUOTED = String.raw`${DOUBLE}|'(?:[^'\\]|\\.)*'|\x60[^\x60]*\x60`;
var SLASHES = String.raw`//.*|/\*.*?(?:\*/|$)|^\s*\*(?: .*|/|$)`;
var HASH = String.raw`(?:^|\s)#.*`;
var NUMBER = String.raw`(?<number>\b\d[\w.]*)`;
function program(comment, string = QUOTED) {
	const words = String.raw`(?<keyword>\b(?:${KEYWORDS})\b)|(?<type>\b[A-Z][a-z]\w*)|(?<call>\b[a-z_]\w*(?=!?\())`;
	return new RegExp(`(?<comment>${comment})|(?<string>${string})|${NUMBER}|${words}`, "g");
}
var SHELL = new RegExp(String.raw`(?<string>${DOUBLE}|'[^']*')|(?<keyword>[|&;<>]+|\$\(|\x60)|(?<type>\$\{?\w+\}?)|(?<call>(?:^|(?<=[|&;(]))\s*[\w./-]+)`, "g");
var DATA = new RegExp(String.raw`(?<comment>${HASH})|(?<call>^\s*(?:${DOUBLE}|[\w.-]+)(?=\s*[:=]))|(?<string>${QUOTED})|${NUMBER}|(?<keyword>\b(?:true|false|null)\b)`, "g");
var FAMILIES = [
	["sh bash zsh shell console", SHELL],
	["json jsonc yaml yml toml ini", DATA],
	["rs rust", program(SLASHES, String.raw`${DOUBLE}|'(?:[^'\\]|\\.)'`)],
	["py python rb ruby ex exs pl r nix tf", program(HASH)],
	["sql lua hs", program("--.*")],
	["js jsx mjs cjs ts tsx javascript typescript go c h cc cpp hpp cs java kt swift scala php zig dart", program(SLASHES)]
];
var GRAMMARS = new Map(FAMILIES.flatMap(([names, grammar]) => names.split(" ").map((name) => [name, grammar])));
function piecesOf(line, language) {
	const grammar = GRAMMARS.get(language.slice(language.lastIndexOf(".") + 1).toLowerCase());
	if (!grammar || line.length > LONGEST_LINE) return [{ text: line }];
	const pieces = [];
	let end = 0;
	for (const match of line.matchAll(grammar)) {
		const kind = Object.keys(match.groups ?? {}).find((name) => match.groups?.[name] !== void 0);
		pieces.push({ text: line.slice(end, match.index) }, {
			text: match[0],
			kind
		});
		end = match.index + match[0].length;
	}
	return [...pieces, { text: line.slice(end) }].filter(({ text }) => text);
}
var MOST_COLOURED = 5e4;
var OUTPUT_LINES = 14;
var MORE_LINES$1 = 5e3;
var CHARACTERS_PER_LINE = 220;
function coloured(pieces) {
	return pieces.map(({ text, kind }) => kind ? a("span", {
		class: `syntax-${kind}`,
		children: code(text)
	}) : code(text));
}
function CodeBlock({ text, language = "", isCommand }) {
	const content = A(() => {
		if (text.length > MOST_COLOURED) return code(text);
		return text.split("\n").map((line, index) => [index > 0 && "\n", coloured(piecesOf(line, language))]);
	}, [text, language]);
	return a("div", {
		class: isCommand ? "code command" : "code",
		children: [a("pre", { children: content }), a(CopyButton, { text })]
	});
}
function Output({ text, end }) {
	const [room, setRoom] = s(OUTPUT_LINES);
	const lines = A(() => settledOutput(text).trimEnd().split("\n"), [text]);
	const whole = (end === "tail" ? lines.slice(-room) : lines.slice(0, room)).join("\n");
	const most = room * CHARACTERS_PER_LINE;
	const part = end === "tail" ? whole.slice(-most) : whole.slice(0, most);
	const more = (lines.length > room || part !== whole) && a("button", {
		type: "button",
		class: "more",
		onClick: () => setRoom(room + MORE_LINES$1),
		children: [
			lines.length > room + MORE_LINES$1 ? "Show more of" : "Show all",
			" ",
			counted(lines.length, "line")
		]
	});
	return a("div", {
		class: "output",
		children: [
			end === "tail" && more,
			a("pre", { children: prose(part) }),
			end === "head" && more
		]
	});
}
var LONGEST = 1e5;
var DEEPEST = 24;
function Markdown({ text }) {
	const content = A(() => render(text), [text]);
	return a("div", {
		class: "markdown",
		children: content
	});
}
function render(text) {
	try {
		if (text.length <= LONGEST) return nodes(new _$1({
			gfm: true,
			breaks: true
		}).lex(text), 0);
	} catch {}
	return a("p", {
		class: "verbatim",
		children: prose(text)
	});
}
function nodes(tokens, depth) {
	return tokens.map((token) => depth > DEEPEST ? prose(token.raw) : node(token, depth + 1));
}
function node(token, depth) {
	const inside = "tokens" in token && token.tokens ? nodes(token.tokens, depth) : void 0;
	switch (token.type) {
		case "space":
		case "def": return null;
		case "heading": return k(`h${Math.min(token.depth + 2, 6)}`, null, inside);
		case "paragraph": return a("p", {
			dir: "auto",
			children: inside
		});
		case "blockquote":
		case "strong":
		case "em":
		case "del":
		case "hr":
		case "br": return k(token.type, null, inside);
		case "code": return a(CodeBlock, {
			text: token.text,
			language: token.lang?.split(/\s/)[0]
		});
		case "codespan": return a("code", { children: code(token.text) });
		case "list": return k(token.ordered ? "ol" : "ul", { start: token.start || void 0 }, nodes(token.items, depth));
		case "list_item": return a("li", {
			class: token.task ? "task" : void 0,
			children: inside
		});
		case "checkbox": return token.checked ? "☑ " : "☐ ";
		case "table": return table(token, depth);
		case "link": return link$1(token, inside);
		case "image": return link$1(token, prose(`Image: ${token.text || token.href}`));
		case "html": return k(token.block ? "p" : "span", { class: "verbatim" }, prose(token.raw.trimEnd()));
		case "text": return inside ?? prose(decoded(token.text));
		case "escape": return token.text;
		default: return prose(token.raw);
	}
}
function link$1({ href, raw }, label) {
	if (!/^[a-z][\w+.-]*:/i.test(href)) return a("span", {
		title: href,
		children: label
	});
	if (!/^(https?:\/\/|mailto:)/i.test(href)) return prose(raw);
	return a("a", {
		href,
		title: href,
		target: "_blank",
		rel: "noopener noreferrer",
		children: label
	});
}
function table({ header, rows }, depth) {
	const row = (cells, tag) => a("tr", { children: cells.map((cell) => k(tag, { class: cell.align && `align-${cell.align}` }, nodes(cell.tokens, depth))) });
	return a("div", {
		class: "scrolls",
		tabIndex: 0,
		children: a("table", { children: [a("thead", { children: row(header, "th") }), a("tbody", { children: rows.map((cells) => row(cells, "td")) })] })
	});
}
var ENTITIES = {
	amp: "&",
	lt: "<",
	gt: ">",
	quot: "\"",
	nbsp: "\xA0",
	"#39": "'"
};
function decoded(text) {
	return text.replace(/&(amp|lt|gt|quot|nbsp|#39);/g, (entity, name) => ENTITIES[name] ?? entity);
}
var MAIN_FIELDS = {
	command: "Command",
	content: "The file’s content",
	new_string: "The new text",
	input: "Patch",
	url: "Address"
};
function fieldsOf(input) {
	return typeof input === "object" && input !== null && !Array.isArray(input) ? input : {};
}
function editorFor(input) {
	const fields = fieldsOf(input);
	for (const [name, label] of Object.entries(MAIN_FIELDS)) {
		const text = fields[name];
		if (typeof text !== "string") continue;
		const isCrLf = text.includes("\r\n") && !/(?<!\r)\n/.test(text);
		const inputFrom = (edited) => ({
			...fields,
			[name]: isCrLf ? edited.replace(/\r?\n/g, "\r\n") : edited
		});
		return {
			label,
			text,
			inputFrom
		};
	}
	if (typeof fields.budget_usd === "number") return {
		label: "New budget, in dollars",
		text: String(fields.budget_usd),
		inputFrom: budgetFrom
	};
	return {
		label: "Input, as JSON",
		text: JSON.stringify(input, null, 2),
		inputFrom: objectFrom
	};
}
function budgetFrom(text) {
	const budget_usd = Number(text.trim().replace(/^\$/, ""));
	if (!(budget_usd > 0 && Number.isFinite(budget_usd))) throw new Error("the budget must be an amount, such as 12.50");
	return { budget_usd };
}
function objectFrom(text) {
	let parsed;
	try {
		parsed = JSON.parse(text);
	} catch (error) {
		throw new Error(`the input is not JSON: ${error.message}`);
	}
	if (fieldsOf(parsed) !== parsed) throw new Error("the input must be a JSON object, in `{` and `}`");
	return fieldsOf(parsed);
}
var HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
var SAID_ELSEWHERE = /^(index |similarity index |rename from |(new|deleted) file mode 100644$)/;
function isWholeDiff(text) {
	return !/(^|\n)\[\.\.\. \d+ bytes left out/.test(text);
}
function parseDiff(text) {
	const reader = new Reader();
	for (const line of text.replace(/\n$/, "").split("\n")) reader.read(line);
	for (const file of reader.files) markChanges(file.lines);
	return reader.files;
}
var Reader = class {
	files = [];
	old = {
		number: 0,
		left: 0
	};
	new = {
		number: 0,
		left: 0
	};
	place = "body";
	read(line) {
		if ((this.old.left > 0 || this.new.left > 0) && /^([-+ ]|$)/.test(line)) this.readChange(line);
		else if (line.startsWith("diff --git ")) this.open(pathInGitHeader(line));
		else if (this.place !== "binary") this.readHeader(line);
	}
	readChange(line) {
		const kind = line[0] === "+" ? "added" : line[0] === "-" ? "removed" : "same";
		this.file().lines.push({
			kind,
			text: line.slice(1),
			number: (kind === "removed" ? this.old : this.new).number
		});
		for (const side of {
			added: [this.new],
			removed: [this.old],
			same: [this.old, this.new]
		}[kind]) {
			side.number++;
			side.left--;
		}
	}
	readHeader(line) {
		const hunk = HUNK.exec(line);
		if (hunk) {
			this.old = {
				number: Number(hunk[1]),
				left: Number(hunk[2] ?? 1)
			};
			this.new = {
				number: Number(hunk[3]),
				left: Number(hunk[4] ?? 1)
			};
			this.place = "body";
			this.file().lines.push({
				kind: "hunk",
				text: line
			});
		} else if (/^(---|\+\+\+|rename to) /.test(line)) {
			const path = pathIn(line.replace(/^(---|\+\+\+|rename to) /, ""), !line.startsWith("rename"));
			if (this.place !== "header") this.open(path);
			if (path !== "/dev/null") this.file().path = path;
		} else if (line === "GIT binary patch") {
			this.place = "binary";
			this.file().lines.push({
				kind: "note",
				text: "Binary file"
			});
		} else if (line && !SAID_ELSEWHERE.test(line)) this.file().lines.push({
			kind: "note",
			text: line.replace(/^\\ /, "")
		});
	}
	open(path) {
		const file = {
			path,
			lines: []
		};
		this.files.push(file);
		this.place = "header";
		return file;
	}
	file() {
		return this.files.at(-1) ?? this.open("");
	}
};
function pathInGitHeader(line) {
	const both = line.slice(11);
	return pathIn(both.slice((both.length + 1) / 2));
}
function pathIn(text, hasSide = true) {
	const path = text.startsWith("\"") ? unquote(text.trimEnd()) : text.replace(/\t.*/, "");
	return hasSide ? path.replace(/^[ab]\//, "") : path;
}
function unquote(quoted) {
	const escapes = {
		t: "	",
		n: "\n",
		r: "\r"
	};
	const bytes = (run) => Uint8Array.from(run.split("\\").slice(1), (octal) => Number.parseInt(octal, 8));
	return quoted.slice(1, -1).replace(/(?:\\[0-7]{3})+|\\(.)/g, (run, letter) => letter ? escapes[letter] ?? letter : new TextDecoder().decode(bytes(run)));
}
function markChanges(lines) {
	const runFrom = (start, kind) => {
		let end = start;
		while (lines[end]?.kind === kind) end++;
		return lines.slice(start, end);
	};
	for (let index = 0; index < lines.length; index++) {
		const removed = runFrom(index, "removed");
		if (removed.length === 0) continue;
		const added = runFrom(index + removed.length, "added");
		if (added.length === removed.length) for (const [n, line] of removed.entries()) markPair(line, added[n] ?? line);
		index += removed.length + added.length - 1;
	}
}
function markPair(before, after) {
	const words = ({ text }) => text.match(/\w+|\s+|./gsu) ?? [];
	const [a, b] = [words(before), words(after)];
	const most = Math.min(a.length, b.length);
	let head = 0;
	while (head < most && a[head] === b[head]) head++;
	let tail = 0;
	while (tail < most - head && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
	const [start, end] = [a.slice(0, head).join(""), a.slice(a.length - tail).join("")];
	if ((start + end).trim().length < 3) return;
	for (const line of [before, after]) line.changed = [start.length, line.text.length - end.length];
}
function countChanges(lines) {
	const count = (wanted) => lines.filter(({ kind }) => kind === wanted).length;
	return {
		additions: count("added"),
		deletions: count("removed")
	};
}
var MORE_LINES = 2e3;
var SIGNS = {
	added: "+",
	removed: "−",
	same: "",
	hunk: "",
	note: ""
};
function Diff({ text }) {
	const files = A(() => parseDiff(text), [text]);
	return a($, { children: files.map(({ path, lines }) => a("div", {
		class: "file",
		children: [a("div", {
			class: "file-head",
			children: [
				a(Icon, { of: FileDiff }),
				a("span", {
					class: "file-path",
					children: code(path)
				}),
				a(Tally, { ...countChanges(lines) })
			]
		}), a(DiffLines, {
			path,
			lines,
			first: 60
		})]
	}, path)) });
}
function Tally({ additions, deletions }) {
	return a("span", {
		class: "tally",
		children: [additions > 0 && a("span", {
			class: "good",
			children: ["+", additions]
		}), deletions > 0 && a("span", {
			class: "bad",
			children: ["−", deletions]
		})]
	});
}
function DiffLines({ path, lines, first }) {
	const [count, setCount] = s(first);
	const rows = A(() => {
		const isCrLf = lines.every(({ number, text }) => number === void 0 || text.endsWith("\r"));
		return lines.slice(lines[0]?.kind === "hunk" ? 1 : 0, count).map((line) => row(isCrLf ? {
			...line,
			text: line.text.replace(/\r$/, "")
		} : line, path));
	}, [
		lines,
		count,
		path
	]);
	return a("div", {
		class: "diff",
		children: [rows, lines.length > count && a("button", {
			type: "button",
			class: "more",
			onClick: () => setCount(count + MORE_LINES),
			children: ["Show ", counted(lines.length - count, "more line")]
		})]
	});
}
function row({ kind, text, number, changed }, path) {
	const pieces = number === void 0 ? [{ text }] : piecesOf(text, path);
	const [start, end] = changed ?? [0, 0];
	const indent = Math.min(text.length - text.trimStart().length, 12) + 2;
	return a("div", {
		class: `line ${kind}`,
		children: [
			a("span", {
				class: "line-number",
				children: number
			}),
			a("span", {
				class: "line-sign",
				children: SIGNS[kind]
			}),
			a("span", {
				class: "line-text",
				style: { "--indent": `${indent}ch` },
				children: [
					coloured(between(pieces, 0, start)),
					end > start && a("mark", { children: coloured(between(pieces, start, end)) }),
					coloured(between(pieces, end, text.length))
				]
			})
		]
	});
}
function between(pieces, start, end) {
	let offset = 0;
	return pieces.flatMap(({ text, kind }) => {
		const part = text.slice(Math.max(0, start - offset), Math.max(0, end - offset));
		offset += text.length;
		return part ? [{
			text: part,
			kind
		}] : [];
	});
}
var TOOLS = new Map([
	["shell", {
		icon: SquareTerminal,
		name: "Run",
		asks: "Run a command"
	}],
	["shell_output", {
		icon: SquareTerminal,
		name: "Check on",
		asks: "Read a command’s output"
	}],
	["shell_stop", {
		icon: SquareTerminal,
		name: "Stop",
		asks: "Stop a command"
	}],
	["read_file", {
		icon: FileText,
		name: "Read",
		asks: "Read a file"
	}],
	["write_file", {
		icon: FilePlus,
		name: "Write",
		asks: "Write a file"
	}],
	["edit_file", {
		icon: FilePen,
		name: "Edit",
		asks: "Edit a file"
	}],
	["apply_patch", {
		icon: FilePen,
		name: "Patch",
		asks: "Change files"
	}],
	["glob", {
		icon: Search,
		name: "List",
		asks: "List files"
	}],
	["grep", {
		icon: Search,
		name: "Search",
		asks: "Search files"
	}],
	["web_fetch", {
		icon: Globe,
		name: "Fetch",
		asks: "Fetch a page"
	}],
	["todo", {
		icon: ListTodo,
		name: "Update to-dos",
		asks: "Update its to-dos"
	}],
	["skill", {
		icon: BookOpen,
		name: "Skill",
		asks: "Read a skill"
	}],
	["subagent", {
		icon: Bot,
		name: "Subagent",
		asks: "Start a subagent"
	}],
	["ask_user", {
		icon: CircleQuestionMark,
		name: "Ask",
		asks: "Ask a question"
	}],
	["propose_plan", {
		icon: ListChecks,
		name: "Plan",
		asks: "Propose a plan"
	}],
	["budget", {
		icon: Wallet,
		name: "Budget",
		asks: "Spend more"
	}]
]);
function toolOf(tool) {
	const name = tool.replace(/^mcp__(.+?)__/, "$1/").replace(/^agent__/, "");
	return TOOLS.get(tool) ?? {
		icon: tool.startsWith("mcp__") ? Plug : Wrench,
		name,
		asks: `Use ${name}`
	};
}
function subjectOf(input) {
	const fields = fieldsOf(input);
	const subject = [
		"command",
		"pattern",
		"path",
		"file_path",
		"url",
		"goal",
		"name",
		"title",
		"plan",
		"id"
	].map((name) => fields[name]).find((value) => typeof value === "string");
	const patched = typeof fields.input === "string" && fields.input.match(/(?<=^\*\*\* \w+ File: ).*/gm)?.join(", ");
	const asked = Array.isArray(fields.questions) && fieldsOf(fields.questions[0]).question;
	return String(subject || patched || asked || "").slice(0, 300).replace(/^#+ /, "").replace(/\s*\n\s*/g, " ↵ ");
}
var IN_A_DIFF = [
	"path",
	"content",
	"old_string",
	"new_string",
	"input"
];
var ACCESS = {
	network: "Reaches the network",
	full: "Runs outside the sandbox"
};
function reachOf(asked = "workspace", session) {
	if (session?.sandbox === "none") return {
		words: "Runs with no sandbox",
		isFull: true
	};
	const access = asked === "workspace" && session && session.agent !== "builtin" ? "network" : asked;
	return access === "workspace" ? void 0 : {
		words: ACCESS[access] ?? access,
		isFull: access === "full"
	};
}
function CallInput({ tool, input, diff, real_path, session }) {
	if (fieldsOf(input) !== input) return a(CodeBlock, {
		text: JSON.stringify(input, null, 2) ?? "",
		language: "json"
	});
	const fields = { ...fieldsOf(input) };
	const take = (name) => {
		const value = fields[name];
		if (typeof value !== "string") return void 0;
		delete fields[name];
		return value;
	};
	const path = typeof fields.path === "string" ? fields.path : "";
	const command = take("command");
	const [access, reason] = tool === "shell" ? [take("access"), take("reason")] : [];
	const reach = tool === "shell" && reachOf(access, session);
	if (diff && TOOLS.has(tool)) IN_A_DIFF.forEach(take);
	if (real_path && real_path !== path && !real_path.endsWith(`/${path}`)) fields["real path"] = real_path;
	return a($, { children: [
		command !== void 0 && a(CodeBlock, {
			text: command,
			language: "sh",
			isCommand: true
		}),
		(reach || reason) && a("p", {
			class: "call-notes",
			children: [reach && a("span", {
				class: reach.isFull ? "badge tone-bad" : "badge tone-warn",
				children: code(reach.words)
			}), reason && a("span", { children: prose(reason) })]
		}),
		diff && a(Diff, { text: diff }),
		diff && !isWholeDiff(diff) && a(WholeInput, { input }),
		a(Fields, {
			fields,
			language: path
		})
	] });
}
function WholeInput({ input }) {
	const [isShown, setShown] = s(false);
	return a($, { children: [a(Notice, {
		tone: "warn",
		children: "The diff does not show all of this change."
	}), isShown ? a(Fields, {
		fields: fieldsOf(input),
		language: ""
	}) : a(Button, {
		onClick: () => setShown(true),
		children: "Show the whole call"
	})] });
}
function Fields({ fields, language }) {
	const entries = Object.entries(fields).filter(([, value]) => value !== null);
	if (entries.length === 0) return null;
	return a("dl", {
		class: "call-fields",
		children: entries.map(([name, value]) => {
			const text = typeof value === "string" ? value : JSON.stringify(value, null, 2);
			const isLong = text.includes("\n");
			return a("div", {
				class: isLong ? "long" : void 0,
				children: [a("dt", { children: code(name) }), a("dd", { children: isLong ? a(CodeBlock, {
					text,
					language: text === value ? language : "json"
				}) : code(text) })]
			}, name);
		})
	});
}
function draftOf(interactionId) {
	return stored(`answer:${interactionId}`, {});
}
function unsentWords({ feedback, edited, written }, answer) {
	const sent = [
		answer?.feedback,
		...answer?.answers?.flat() ?? [],
		...Object.values(answer?.input ?? {})
	];
	return [
		feedback,
		edited,
		...Object.values(written ?? {})
	].map((text) => text?.trim()).filter((text) => text && !sent.some((part) => String(part).trim() === text)).join("\n\n");
}
function Field({ id, label, hint, children }) {
	return a("div", {
		class: "field",
		children: [
			a("label", {
				for: id,
				children: label
			}),
			children,
			hint && a("p", {
				class: "hint",
				id: `${id}-hint`,
				children: hint
			})
		]
	});
}
function TextField({ label, hint, bind, placeholder, suggestions, isCode, isRequired, isAmount }) {
	const id = j();
	return a(Field, {
		id,
		label,
		hint,
		children: [a("input", {
			id,
			class: isCode ? "mono" : void 0,
			value: bind.value,
			onInput: (event) => bind.value = event.currentTarget.value,
			placeholder,
			required: isRequired,
			inputMode: isAmount ? "decimal" : void 0,
			pattern: isAmount ? String.raw`\d*\.?\d+` : void 0,
			list: `${id}-list`,
			"aria-describedby": hint ? `${id}-hint` : void 0,
			autocomplete: "off",
			...isCode && VERBATIM
		}), a("datalist", {
			id: `${id}-list`,
			children: suggestions?.map((value) => a("option", { value }, value))
		})]
	});
}
var VERBATIM = {
	autocapitalize: "none",
	autoCorrect: "off",
	spellcheck: false
};
function Select({ label, hint, bind, options }) {
	const id = j();
	return a(Field, {
		id,
		label,
		hint,
		children: a("select", {
			id,
			value: bind.value,
			onChange: (event) => bind.value = event.currentTarget.value,
			"aria-describedby": hint ? `${id}-hint` : void 0,
			children: options.map(([value, text]) => a("option", {
				value,
				children: text
			}, value))
		})
	});
}
function Checkbox({ label, hint, bind }) {
	return a("label", {
		class: "check",
		children: [a("input", {
			type: "checkbox",
			checked: bind.value,
			onChange: (event) => bind.value = event.currentTarget.checked
		}), a("span", { children: [label, hint && a("span", {
			class: "hint",
			children: hint
		})] })]
	});
}
function Segments({ label, bind, options }) {
	const name = j();
	return a("div", {
		class: "segments",
		role: "radiogroup",
		"aria-label": label,
		children: options.map(([value, text]) => a("label", { children: [a("input", {
			type: "radio",
			name,
			checked: bind.value === value,
			onChange: () => bind.value = value
		}), text] }, value))
	});
}
function TextArea({ value, onText, takesFocus, ...rest }) {
	const area = _(null);
	d(() => {
		if (takesFocus) area.current?.focus();
	}, [takesFocus]);
	const rows = value.split("\n", 12).length;
	return a("textarea", {
		ref: area,
		rows,
		value,
		onInput: (event) => onText(event.currentTarget.value),
		...rest
	});
}
function Panel({ answering, label, hint, isCode, text, onSubmit, children, ...area }) {
	const id = j();
	const back = () => answering.revise({ panel: void 0 });
	const press = (event) => {
		if (event.key === "Escape") back();
		if (isSubmitKey(event)) onSubmit();
	};
	return a("div", {
		class: "panel",
		children: [a("div", {
			class: "field",
			children: [
				a("label", {
					for: id,
					children: label
				}),
				a(TextArea, {
					...area,
					...isCode && VERBATIM,
					id,
					class: isCode ? "mono" : void 0,
					value: text,
					onKeyDown: press
				}),
				hint && a("p", {
					class: "hint",
					children: hint
				})
			]
		}), a("div", {
			class: "answers",
			children: [a("div", {
				class: "lesser",
				children: a(Button, {
					look: "quiet",
					onClick: back,
					children: "Back"
				})
			}), children]
		})]
	});
}
function RejectPanel({ answering, label, verb }) {
	const { draft, revise, send, isOff } = answering;
	const reject = (stop) => send(() => ({
		approved: false,
		feedback: draft.feedback?.trim() || void 0,
		stop
	}));
	return a(Panel, {
		answering,
		label,
		placeholder: "Optional. The agent reads this and goes on.",
		takesFocus: matchMedia("(pointer: fine)").matches,
		text: draft.feedback ?? "",
		onText: (feedback) => revise({ feedback }),
		onSubmit: () => reject(),
		children: [a(Button, {
			isOff,
			onClick: () => reject(true),
			children: [verb, " and stop"]
		}), a(Button, {
			look: "danger",
			isOff,
			onClick: () => reject(),
			children: verb
		})]
	});
}
function PermissionForm({ sessionId, ...props }) {
	const { session } = useSession(sessionId);
	const { request, answering } = props;
	const { panel } = answering.draft;
	return a($, { children: [
		request.tool === "budget" ? a("p", {
			class: "lead",
			children: message(request.summary)
		}) : a(CallInput, {
			...request,
			session
		}),
		a("p", {
			class: "reason",
			children: [a(Icon, { of: ShieldQuestionMark }), a("span", { children: message(sentence(request.reason)) })]
		}),
		mayAnswer.value && !panel && a(Choices$1, { ...props }),
		panel === "edit" && a(EditPanel, { ...props }),
		panel === "remember" && a(RememberPanel, { ...props }),
		panel === "reject" && a(RejectPanel, {
			answering,
			label: "What should it do instead?",
			verb: "Reject"
		})
	] });
}
function Choices$1({ request, answering: { revise, send, isOff, hasKeys } }) {
	const approve = () => send(() => ({ approved: true }));
	const reject = () => revise({ panel: "reject" });
	const edit = request.editable && mayWork.value && (() => revise({ panel: "edit" }));
	const remember = request.suggested_rules.length > 0 && (() => revise({ panel: "remember" }));
	useKeys({
		a: unlessInWord(approve),
		r: reject,
		e: edit,
		d: remember
	}, hasKeys);
	return a("div", {
		class: "answers",
		children: [
			a("div", {
				class: "lesser",
				children: [edit && a(Button, {
					look: "quiet",
					icon: Pencil,
					shortcut: "e",
					onClick: edit,
					children: "Edit"
				}), remember && a(Button, {
					look: "quiet",
					icon: CheckCheck,
					shortcut: "d",
					onClick: remember,
					children: "Don’t ask again…"
				})]
			}),
			a(Button, {
				shortcut: "r",
				onClick: reject,
				children: "Reject…"
			}),
			a(Button, {
				look: "primary",
				shortcut: "a",
				isOff,
				onClick: approve,
				children: "Approve"
			})
		]
	});
}
function EditPanel({ request, answering }) {
	const editor = editorFor(request.input);
	const text = answering.draft.edited ?? editor.text;
	const approve = () => answering.send(() => ({
		approved: true,
		input: editor.inputFrom(text)
	}));
	return a(Panel, {
		answering,
		label: editor.label,
		isCode: true,
		takesFocus: true,
		text,
		onText: (edited) => answering.revise({ edited }),
		onSubmit: approve,
		children: a(Button, {
			look: "primary",
			isOff: answering.isOff,
			onClick: approve,
			children: "Approve as edited"
		})
	});
}
function RememberPanel({ request, answering }) {
	const { draft, revise, send, isOff, hasKeys } = answering;
	const rules = draft.rules?.split("\n").map((rule) => rule.trim()).filter(Boolean);
	const approve = (scope) => () => send(() => ({
		approved: true,
		scope,
		rules
	}));
	const always = mayWork.value && approve("always");
	const back = () => revise({ panel: void 0 });
	useKeys({
		s: unlessInWord(approve("session")),
		w: always && unlessInWord(always),
		Escape: back
	}, hasKeys);
	const buttons = a($, { children: [always && a(Button, {
		shortcut: "w",
		isOff,
		onClick: always,
		children: "Always in this project"
	}), a(Button, {
		look: "primary",
		shortcut: "s",
		isOff,
		onClick: approve("session"),
		children: "For this session"
	})] });
	if (draft.rules !== void 0) return a(Panel, {
		answering,
		label: "Approve, and from now on allow",
		hint: "One rule a line.",
		isCode: true,
		takesFocus: true,
		text: draft.rules,
		onText: (rules) => revise({ rules }),
		onSubmit: approve("session"),
		children: buttons
	});
	return a("div", {
		class: "panel",
		children: [
			a("p", {
				class: "label",
				children: "Approve, and from now on allow"
			}),
			a("div", {
				class: "code",
				children: a("pre", { children: code(request.suggested_rules.join("\n")) })
			}),
			a("div", {
				class: "answers",
				children: [a("div", {
					class: "lesser",
					children: [a(Button, {
						look: "quiet",
						onClick: back,
						children: "Back"
					}), mayWork.value && a(Button, {
						look: "quiet",
						icon: Pencil,
						onClick: () => revise({ rules: request.suggested_rules.join("\n") }),
						children: "Change the rule"
					})]
				}), buttons]
			})
		]
	});
}
var POLICY_OPTIONS = [
	["interactive", "Interactive"],
	["auto", "Auto"],
	["yolo", "Yolo"]
];
var POLICY_HINTS = {
	interactive: "Only reads inside the workspace run unasked.",
	auto: "Edits in the workspace and commands in the sandbox run unasked.",
	yolo: "Everything runs unasked, unless a rule says otherwise."
};
function deciderOf({ kind, rule }) {
	switch (kind) {
		case "rule":
		case "grant": return `the ${kind} \`${rule}\``;
		case "policy":
			if (!rule) return "the policy";
			return rule === "plan_mode" ? "plan mode" : `the \`${rule}\` policy`;
		case "timeout": return "the timeout";
		case "agent": return "the agent";
		default: return "Sayso";
	}
}
function PlanForm({ plan, answering }) {
	const isRejecting = answering.draft.panel === "reject";
	return a($, { children: [
		a("div", {
			class: "plan",
			children: a(Markdown, { text: plan })
		}),
		isRejecting && a(RejectPanel, {
			answering,
			label: "What should change in the plan?",
			verb: "Send back"
		}),
		!isRejecting && mayAnswer.value && a(Choices, { ...answering })
	] });
}
function Choices({ revise, send, isOff, hasKeys }) {
	const policy = useSignal("");
	const approve = () => send(() => ({
		approved: true,
		approval_policy: policy.value || void 0
	}));
	const reject = () => revise({ panel: "reject" });
	useKeys({
		a: unlessInWord(approve),
		r: reject
	}, hasKeys);
	const policies = POLICY_OPTIONS.filter(([name]) => name !== "yolo" || mayWork.value);
	return a("div", {
		class: "answers",
		children: [
			a("div", {
				class: "lesser inline-field",
				children: a(Select, {
					label: "Then",
					bind: policy,
					options: [["", "Keep the policy"], ...policies]
				})
			}),
			a(Button, {
				shortcut: "r",
				onClick: reject,
				children: "Send back…"
			}),
			a(Button, {
				look: "primary",
				shortcut: "a",
				isOff,
				onClick: approve,
				children: "Approve plan"
			})
		]
	});
}
function QuestionForm({ questions, answering }) {
	const { draft, revise, send, isOff, hasKeys } = answering;
	const answers = questions.map(({ multi_select }, n) => [...draft.picked?.[n] ?? [], draft.written?.[n]?.trim() ?? ""].filter(Boolean).slice(0, multi_select ? void 0 : 1));
	const isBlank = answers.every(({ length }) => length === 0);
	const submit = () => isBlank || send(() => ({ answers }));
	const decline = () => revise({ panel: "reject" });
	const open = answers.findIndex((given, n) => given.length === 0 && questions[n]?.options?.length);
	const keyed = open === -1 ? questions.length - 1 : open;
	useKeys({
		a: unlessInWord(submit),
		r: decline
	}, hasKeys && !draft.panel);
	return a($, { children: [
		questions.map((question, index) => a(Asked, {
			question,
			index,
			answering,
			submit,
			hasKeys: hasKeys && index === keyed
		}, index)),
		draft.panel && a(RejectPanel, {
			answering,
			label: "Anything to tell it instead?",
			verb: "Decline"
		}),
		!draft.panel && mayAnswer.value && a("div", {
			class: "answers",
			children: [a(Button, {
				shortcut: "r",
				onClick: decline,
				children: "Decline…"
			}), a(Button, {
				look: "primary",
				shortcut: "a",
				isOff: isOff || isBlank,
				onClick: submit,
				children: "Send answer"
			})]
		})
	] });
}
function Asked({ question: { question, options = [], multi_select }, index, answering, hasKeys, submit }) {
	const { draft, revise } = answering;
	const name = j();
	const picked = draft.picked?.[index] ?? [];
	const written = draft.written?.[index] ?? "";
	const set = (labels, words) => revise({
		picked: {
			...draft.picked,
			[index]: labels
		},
		written: {
			...draft.written,
			[index]: words
		}
	});
	const pick = (label) => {
		const others = picked.filter((other) => other !== label);
		if (multi_select) set(picked.includes(label) ? others : [...others, label], written);
		else set([label], written);
	};
	useKeys(Object.fromEntries(options.slice(0, 9).map(({ label }, n) => [n + 1, () => pick(label)])), hasKeys);
	return a("fieldset", {
		class: "question",
		disabled: !mayAnswer.value,
		children: [
			a("legend", { children: [
				message(question),
				" ",
				multi_select && a("span", {
					class: "hint",
					children: "Pick any."
				})
			] }),
			options.map(({ label, description }, n) => a("label", {
				class: "option",
				children: [
					a("input", {
						type: multi_select ? "checkbox" : "radio",
						name,
						checked: picked.includes(label),
						onChange: () => pick(label)
					}),
					a("span", { children: [message(label), description && a("span", {
						class: "hint",
						children: message(description)
					})] }),
					hasKeys && n < 9 && a(Key, { name: String(n + 1) })
				]
			}, n)),
			a(TextArea, {
				class: !multi_select && picked.length > 0 ? "set-aside" : void 0,
				"aria-label": "In your own words",
				placeholder: options.length === 0 ? "Your answer" : "Something else",
				value: written,
				onText: (words) => set(multi_select ? picked : [], words),
				onKeyDown: (event) => isSubmitKey(event) && submit()
			})
		]
	});
}
var SETTLE_MS = 600;
var cards = new Set();
function unsettleAll() {
	for (const unsettle of cards) unsettle();
}
function useSteady(card, role) {
	const [isSteady, setSteady] = s(false);
	d(() => {
		const element = card.current;
		if (!element) return;
		let timer;
		const unsettle = () => {
			clearTimeout(timer);
			setSteady(false);
			timer = window.setTimeout(() => setSteady(true), SETTLE_MS);
		};
		let top = element.getBoundingClientRect().top;
		const hasMoved = () => {
			const before = top;
			top = element.getBoundingClientRect().top;
			return Math.abs(top - before) > 2;
		};
		const observer = new ResizeObserver(() => hasMoved() && unsettle());
		for (let box = element; box; box = box.parentElement) observer.observe(box);
		document.addEventListener("scroll", hasMoved, {
			capture: true,
			passive: true
		});
		cards.add(unsettle);
		unsettle();
		return () => {
			clearTimeout(timer);
			observer.disconnect();
			document.removeEventListener("scroll", hasMoved, { capture: true });
			cards.delete(unsettle);
		};
	}, [card, role]);
	return isSteady;
}
var EVENTS_SEARCHED = 24;
function Card({ interaction, within, isSelected, onSelect, onAnswered }) {
	const { interaction_id: id, session_id, created_at, expires_at } = interaction;
	const element = _(null);
	const isSteady = useSteady(element, within && isSelected);
	const { isBusy, error, run } = useAction();
	const draft = draftOf(id);
	const isOff = !isSteady || isBusy;
	const answering = {
		draft: draft.value,
		revise: (change) => draft.value = {
			...draft.value,
			...change
		},
		send: (make) => isOff || run(() => resolve(id, make()).then(onAnswered)),
		isOff,
		hasKeys: isSelected && mayAnswer.value
	};
	const { panel } = draft.value;
	d(() => {
		const card = element.current;
		return () => void (panel && card?.focus({ preventScroll: true }));
	}, [panel]);
	const { icon, asks } = headingOf(interaction);
	const isElsewhere = within !== session_id;
	return a("article", {
		ref: element,
		id: `request-${id}`,
		class: isSelected ? "request selected" : "request",
		"aria-labelledby": `asks-${id}`,
		tabIndex: -1,
		onFocusIn: onSelect,
		children: [
			a("header", { children: [
				a("span", {
					class: "request-icon",
					children: a(Icon, { of: icon })
				}),
				a("div", {
					class: "request-names",
					children: [a("h2", {
						id: `asks-${id}`,
						children: prose(asks)
					}), isElsewhere && a(Asker, { id: session_id })]
				}),
				a(Age, { of: created_at })
			] }),
			isElsewhere && a(LastWords, { interaction }),
			a(Form, {
				interaction,
				answering
			}),
			expires_at && a("p", {
				class: "hint",
				children: [
					"With no answer by ",
					moment(expires_at),
					", it counts as rejected."
				]
			}),
			!mayAnswer.value && a(Notice, {
				tone: "info",
				children: "This device may read requests, but not answer them."
			}),
			a(Failure, { error })
		]
	});
}
async function resolve(id, answer) {
	try {
		learnInteraction(await body(api.POST("/interactions/{id}/resolve", {
			...at(id),
			body: answer
		})));
		draftOf(id).value = {};
	} catch (error) {
		if (!(error instanceof ApiError && error.interaction)) throw error;
		learnInteraction(error.interaction);
	}
	unsettleAll();
}
function headingOf(interaction) {
	if (interaction.kind === "permission") return toolOf(interaction.request.tool);
	if (interaction.kind === "plan_approval") return {
		icon: ListChecks,
		asks: "Approve a plan"
	};
	return {
		icon: CircleQuestionMark,
		asks: "Answer a question"
	};
}
function Form({ interaction, answering }) {
	switch (interaction.kind) {
		case "permission": return a(PermissionForm, {
			sessionId: interaction.session_id,
			request: interaction.request,
			answering
		});
		case "question": return a(QuestionForm, {
			questions: interaction.request.questions,
			answering
		});
		case "plan_approval": return a(PlanForm, {
			plan: interaction.request.plan,
			answering
		});
	}
}
function Asker({ id }) {
	const { session } = useSession(id);
	return a("a", {
		class: "asker",
		href: `#/sessions/${id}`,
		children: [session ? prose(titleOf(session)) : "Its session", session && a("span", { children: [" · ", prose(session.parent_id ? "subagent" : projectOf(session))] })]
	});
}
function LastWords({ interaction }) {
	const { value: words } = useResource(interaction.interaction_id, async () => {
		const { events } = await eventsBefore(interaction.session_id, EVENTS_SEARCHED);
		return events.flatMap((event) => event.type === "assistant_message" && event.turn_id === interaction.turn_id ? event.text : []).at(-1)?.trim();
	});
	if (!words) return null;
	return a("div", {
		class: "last-words",
		children: a(Markdown, { text: ending(words) })
	});
}
function ending(words) {
	if (words.length <= 600) return words;
	const tail = words.slice(-500);
	return `… ${tail.slice(tail.search(/\s/) + 1)}`;
}
var TYPES = [
	"image/png",
	"image/jpeg",
	"image/gif",
	"image/webp"
];
var MOST_BYTES = 7e5;
var LONGEST_SIDE = 2e3;
var drafts = new Map();
function imagesOf(place) {
	const known = drafts.get(place);
	if (known) return known;
	const images = y([]);
	drafts.set(place, images);
	keep(place, images).catch(() => {});
	return images;
}
async function keep(place, images) {
	const opening = indexedDB.open(NAMESPACE);
	opening.onupgradeneeded = () => opening.result.createObjectStore("images");
	const database = await settled(opening);
	const store = () => database.transaction("images", "readwrite").objectStore("images");
	const kept = await settled(store().get(place));
	if (kept) images.value = [...kept, ...images.value];
	images.subscribe((now) => now.length > 0 ? store().put(now, place) : store().delete(place));
}
function settled(request) {
	return new Promise((resolve, reject) => {
		request.onsuccess = () => resolve(request.result);
		request.onerror = () => reject(request.error);
	});
}
function sourceOf({ media_type, data }) {
	return `data:${media_type};base64,${data}`;
}
async function imageFrom(file) {
	const bitmap = await createImageBitmap(file).catch(() => {
		throw new Error(`\`${file.name}\` is not an image that this browser can read. Try a PNG, JPEG, GIF or WebP`);
	});
	const scale = Math.min(1, LONGEST_SIDE / Math.max(bitmap.width, bitmap.height));
	const blob = TYPES.includes(file.type) && file.size <= MOST_BYTES && scale === 1 ? file : await redrawn(bitmap, scale);
	const bytes = new Uint8Array(await blob.arrayBuffer());
	return {
		media_type: blob.type,
		data: btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""))
	};
}
function redrawn(bitmap, scale) {
	const canvas = new OffscreenCanvas(Math.ceil(bitmap.width * scale), Math.ceil(bitmap.height * scale));
	const pen = canvas.getContext("2d");
	if (!pen) throw new Error("this browser cannot scale the image down");
	pen.fillStyle = "white";
	pen.fillRect(0, 0, canvas.width, canvas.height);
	pen.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
	return canvas.convertToBlob({
		type: "image/jpeg",
		quality: .85
	});
}
function promptOf(place) {
	return {
		text: stored(`prompt:${place}`, ""),
		images: imagesOf(place)
	};
}
async function sendPrompt(sessionId, delivery) {
	const { text, images } = promptOf(sessionId);
	const body = {
		prompt: text.value,
		images: images.value,
		delivery
	};
	const attempt = stored(`attempt:${sessionId}`, null);
	const words = JSON.stringify([
		body.prompt,
		delivery,
		body.images.map(({ data }) => data.length)
	]);
	if (attempt.value?.words !== words) attempt.value = {
		words,
		key: randomId()
	};
	await api.POST("/sessions/{id}/prompt", {
		...at(sessionId),
		body,
		headers: { "idempotency-key": attempt.value.key }
	});
	attempt.value = null;
	if (text.value.startsWith(body.prompt)) text.value = text.value.slice(body.prompt.length);
	images.value = images.value.filter((image) => !body.images.includes(image));
}
var names = y(new Map());
var sought = new Set();
function listTokens() {
	return allPages((query) => api.GET("/tokens", { params: { query } }), (page) => page.tokens);
}
var learnNames = oneAtATime(async () => {
	const tokens = await listTokens().catch(() => []);
	names.value = new Map([...names.value, ...tokens.flatMap(({ token_id, name }) => name ? [[token_id, name]] : [])]);
});
function Decider({ of }) {
	if (of.kind !== "person") return a($, { children: message(deciderOf(of)) });
	const me = caller.value;
	if (of.token_id === me?.token_id) return a($, { children: "you" });
	if (of.token_id && mayWork.value && !sought.has(of.token_id)) {
		sought.add(of.token_id);
		learnNames();
	}
	const device = names.value.get(of.token_id ?? "");
	const owner = ownerName(of.owner ?? "someone");
	if (of.owner === me?.owner) return a($, { children: prose(device ? `you on ${device}` : "you elsewhere") });
	return a($, { children: prose(device ? `${owner} on ${device}` : owner) });
}
var OUTCOMES$1 = {
	pending: {
		icon: ClockExclamationPoint,
		tone: "",
		word: "Waiting"
	},
	approved: {
		icon: Check,
		tone: "good",
		word: "Approved"
	},
	answered: {
		icon: MessageSquareReply,
		tone: "good",
		word: "Answered"
	},
	rejected: {
		icon: X,
		tone: "bad",
		word: "Rejected"
	},
	timed_out: {
		icon: ClockExclamationPoint,
		tone: "",
		word: "Timed out"
	},
	cancelled: {
		icon: Ban,
		tone: "",
		word: "Cancelled"
	}
};
var SCOPES = {
	once: "",
	session: " for the session",
	always: " for the project"
};
function summaryOf(interaction) {
	if (interaction.kind === "permission") return interaction.request.summary;
	if (interaction.kind === "question") return interaction.request.questions.map(({ question }) => question).join(" ");
	return `Plan: ${interaction.request.plan.trim().split("\n", 1)[0]?.replace(/^#+\s*/, "")}`;
}
function Receipt({ interaction, isBare }) {
	const { status, response, resolved_by, resolved_at, session_id } = interaction;
	const { icon, tone, word } = OUTCOMES$1[status] ?? {
		...OUTCOMES$1.cancelled,
		word: status
	};
	const said = response?.answers?.map((answer) => answer.join(", ")).join(" · ") ?? response?.feedback;
	return a("div", {
		class: isBare ? "receipt bare" : "receipt",
		children: [a(Icon, {
			of: icon,
			class: tone
		}), a("div", { children: [
			!isBare && a("a", {
				class: "receipt-summary",
				href: `#/sessions/${session_id}`,
				children: (interaction.kind === "permission" ? code : prose)(summaryOf(interaction))
			}),
			a("p", {
				class: "receipt-outcome",
				children: [
					word,
					response?.input && " as edited",
					response?.scope && SCOPES[response.scope],
					resolved_by && status !== "timed_out" && [" by ", a(Decider, { of: resolved_by }, "by")],
					resolved_at && !isBare && [" · ", a(Age, { of: resolved_at }, "at")]
				]
			}),
			said && a("p", {
				class: "receipt-words",
				children: message(said)
			}),
			a(Unsent, { interaction })
		] })]
	});
}
async function rootOf(id) {
	const { parent_id } = sessions.peek().get(id) ?? await body(api.GET("/sessions/{id}", at(id)));
	return parent_id ? rootOf(parent_id) : id;
}
function Unsent({ interaction: { interaction_id, session_id, response } }) {
	const draft = draftOf(interaction_id);
	const words = unsentWords(draft.value, response);
	const { error, run } = useAction();
	if (!words) return null;
	const reuse = async () => {
		const root = await rootOf(session_id);
		const prompt = promptOf(root).text;
		prompt.value = [prompt.value, words].filter(Boolean).join("\n\n");
		draft.value = {};
		go(`#/sessions/${root}`);
	};
	return a("div", {
		class: "unsent",
		children: [
			a("p", {
				class: "label",
				children: "You had not sent this yet"
			}),
			a("p", {
				class: "verbatim",
				children: prose(words)
			}),
			a("div", {
				class: "actions",
				children: [a(Button, {
					look: "quiet",
					onClick: () => draft.value = {},
					children: "Discard"
				}), mayWork.value && a(Button, {
					onClick: () => run(reuse),
					children: "Use as a prompt"
				})]
			}),
			a(Failure, { error })
		]
	});
}
var Lease = class {
	channel;
	tab;
	isHeld;
	claims = y({});
	constructor(channel, tab, places) {
		this.channel = channel;
		this.tab = tab;
		channel.onmessage = ({ data }) => this.note(data);
		this.isHeld = p(() => {
			const mine = this.claims.value[tab];
			if (mine === void 0) return false;
			return Object.entries(this.claims.value).filter(([other, at]) => at > mine || at === mine && other > tab).length < places;
		});
	}
	claim() {
		this.announce(Math.max(Date.now(), ...Object.values(this.claims.peek()).map((at) => at + 1)));
	}
	release() {
		this.announce(null);
	}
	announce(at) {
		this.channel.postMessage({
			tab: this.tab,
			at
		});
		this.note({
			tab: this.tab,
			at
		});
	}
	note({ tab, at }) {
		const { [tab]: _, ...others } = this.claims.peek();
		this.claims.value = at === null ? others : {
			...others,
			[tab]: at
		};
	}
};
var tab = randomId();
var feedLease = new Lease(new BroadcastChannel(`${NAMESPACE}feed-lease`), tab, 1);
var transcriptLease = new Lease(new BroadcastChannel(`${NAMESPACE}transcript-lease`), tab, 3);
var isVisible = y(!document.hidden);
document.addEventListener("visibilitychange", () => {
	isVisible.value = !document.hidden;
});
function stepDown() {
	feedLease.release();
	isVisible.value = false;
	transcriptLease.release();
}
addEventListener("pagehide", stepDown);
document.addEventListener("freeze", stepDown);
addEventListener("pageshow", () => {
	isVisible.value = !document.hidden;
});
function SetUp() {
	const { value: status, reload } = useResource(isAdmin.value ? "status" : null, () => body(api.GET("/status")), isVisible.value);
	if (!status) return null;
	return a($, { children: [status.settings_error && a(Notice, {
		tone: "warn",
		children: ["The last change to the settings was not taken.", a("p", {
			class: "hint verbatim",
			children: message(status.settings_error)
		})]
	}), !status.default_model && a("section", {
		class: "card stack",
		children: [
			a("h2", { children: "Connect a model" }),
			a("p", { children: "Sayso’s own agent has no model yet. On the daemon’s machine, store a key for one:" }),
			a(CodeBlock, {
				text: "sayso login anthropic",
				language: "sh",
				isCommand: true
			}),
			a("p", {
				class: "hint",
				children: [
					a("code", { children: "sayso login openai" }),
					" works too, and so does a local server under ",
					a("code", { children: "[providers]" }),
					" in",
					" ",
					a("code", { children: "config.toml" }),
					". An outside agent, such as Claude Code, brings its own. To look around with no key, run ",
					a("code", { children: "sayso demo --web" }),
					"."
				]
			}),
			a("div", {
				class: "actions",
				children: a(Button, {
					onClick: reload,
					children: "Check again"
				})
			})
		]
	})] });
}
var isOfferDeclined = stored("push-declined", false);
function PushOffer() {
	const { isBusy, error, run } = useAction();
	if (isOfferDeclined.value || !error && (pushObstacle() || Notification.permission !== "default")) return null;
	return a("section", {
		class: "card stack offer",
		children: [
			a("h2", { children: "Be told when an agent needs you" }),
			a("p", {
				class: "hint",
				children: "This device gets a notification that leads straight to the request."
			}),
			a(Failure, { error }),
			a("div", {
				class: "actions",
				children: [a(Button, {
					look: "quiet",
					onClick: () => isOfferDeclined.value = true,
					children: "Not now"
				}), a(Button, {
					icon: Bell,
					isOff: isBusy,
					onClick: () => run(turnPushOn),
					children: "Turn on notifications"
				})]
			})
		]
	});
}
var CARDS_AT_ONCE = 20;
function Inbox({ first }) {
	const [room, setRoom] = s(CARDS_AT_ONCE);
	const { error } = useResource(first ?? null, () => body(api.GET("/interactions/{id}", at(first ?? ""))).then(learnInteraction));
	const listed = useListed(first, room);
	const waiting = listed.filter(({ status }) => status === "pending");
	const { selected, select, step } = useSelection(listed);
	const open = () => selected && go(`#/sessions/${selected.session_id}`);
	useKeys({
		j: () => step(1),
		k: () => step(-1),
		o: open
	});
	const isLoading = epoch.value === 0 || first !== void 0 && !interactions.value.has(first) && !error;
	const rest = pendingCount.value - waiting.length;
	return a(Page, {
		title: "Inbox",
		aside: pendingCount.value > 0 && a("span", {
			class: "count",
			children: [pendingCount, " waiting"]
		}),
		children: [
			a(Failure, { error }),
			a(SetUp, {}),
			isLoading && a(Loading, {}),
			!isLoading && listed.map((interaction) => {
				const id = interaction.interaction_id;
				if (interaction.status !== "pending") return a(Receipt, { interaction }, id);
				return a(Card, {
					interaction,
					isSelected: interaction === selected,
					onSelect: () => select(id),
					onAnswered: () => step(1, id)
				}, id);
			}),
			!isLoading && rest > 0 && a(Button, {
				onClick: () => setRoom(room + CARDS_AT_ONCE),
				children: [
					"Show more of the ",
					rest,
					" left"
				]
			}),
			!isLoading && pendingCount.value === 0 && a(AllClear, {}),
			!isLoading && a(PushOffer, {})
		]
	});
}
function useListed(first, room) {
	const seen = _(new Set()).current;
	for (const { interaction_id } of pending.value.slice(0, room)) seen.add(interaction_id);
	const known = (id) => interactions.value.get(id) ?? [];
	const all = [...seen].filter((id) => id !== first).flatMap(known);
	const receipts = all.filter(({ status }) => status !== "pending");
	for (const { interaction_id } of receipts.slice(0, -30)) seen.delete(interaction_id);
	return [...first ? [first].flatMap(known) : [], ...all.sort(oldestFirst)];
}
function useSelection(listed) {
	const [, redraw] = s();
	const state = _({ listed }).current;
	state.listed = listed;
	const isWaiting = ({ status }) => status === "pending";
	if (!listed.some(isWaiting)) state.id = void 0;
	state.id ??= listed.find(isWaiting)?.interaction_id;
	const select = (id) => {
		state.id = id;
		redraw(id);
	};
	const step = (by, from = state.id) => {
		const line = by === 1 ? state.listed : state.listed.toReversed();
		const index = line.findIndex(({ interaction_id }) => interaction_id === from);
		const next = line.slice(index + 1).find(isWaiting) ?? line.slice(0, index + 1).findLast(isWaiting);
		const card = next && document.getElementById(`request-${next.interaction_id}`);
		card?.focus({ preventScroll: true });
		requestAnimationFrame(() => card?.scrollIntoView({ block: "nearest" }));
		if (next) select(next.interaction_id);
	};
	return {
		selected: listed.find((interaction) => interaction.interaction_id === state.id && isWaiting(interaction)),
		select,
		step
	};
}
function AllClear() {
	const working = [...sessions.value.values()].filter(({ status, parent_id }) => status === "running" && !parent_id);
	return a(Empty, {
		icon: Inbox$1,
		title: "Nothing needs you",
		children: [a("p", { children: [working.length > 0 && a("a", {
			href: "#/sessions",
			children: [counted(working.length, "session"), " at work. "]
		}), "When an agent has something to ask, it waits here until you answer."] }), mayWork.value && a("a", {
			class: "button",
			href: "#/new",
			children: [a(Icon, { of: Plus }), " New session"]
		})]
	});
}
var current = y(null);
var isDialogOpen = p(() => current.value !== null);
var opened = 0;
function openDialog(dialog) {
	current.value = a("div", { children: dialog }, ++opened);
}
function closeDialog() {
	current.value = null;
}
addEventListener("hashchange", closeDialog);
function DialogHost() {
	return current.value;
}
function Dialog({ title, children }) {
	const element = _(null);
	const id = j();
	d(() => {
		const [dialog, opener] = [element.current, document.activeElement];
		dialog?.showModal();
		if (matchMedia("(pointer: fine)").matches) dialog?.querySelector("input, select, textarea")?.focus();
		return () => queueMicrotask(() => opener instanceof HTMLElement && opener.focus());
	}, []);
	return a("dialog", {
		ref: element,
		"aria-labelledby": id,
		onClose: closeDialog,
		closedby: "any",
		children: [a("div", {
			class: "dialog-head",
			children: [a("h2", {
				id,
				children: title
			}), a(Button, {
				look: "quiet",
				icon: X,
				label: "Close",
				onClick: closeDialog
			})]
		}), children]
	});
}
function FormDialog({ title, action, isDangerous, children, force, run }) {
	const { isBusy, error, run: attempt } = useAction();
	const isForced = error instanceof ApiError && force?.codes.includes(error.code) === true;
	const submit = (event) => {
		event.preventDefault();
		const mine = opened;
		attempt(async () => {
			const next = await run(isForced);
			if (next) openDialog(next);
			else if (mine === opened) closeDialog();
		});
	};
	return a(Dialog, {
		title,
		children: a("form", {
			class: "stack",
			onSubmit: submit,
			children: [
				children,
				a(Failure, { error }),
				a("div", {
					class: "actions",
					children: [a(Button, {
						onClick: closeDialog,
						children: "Cancel"
					}), a(Button, {
						type: "submit",
						look: isDangerous || isForced ? "danger" : "primary",
						isOff: isBusy,
						children: isForced ? force?.action : action
					})]
				})
			]
		})
	});
}
var ROLE_HINTS = {
	admin: "Sees and does everything.",
	member: "Works in its owner’s sessions, and answers their requests.",
	approver: "Sees and answers every session’s requests, but starts nothing.",
	viewer: "Reads its owner’s sessions.",
	executor: "Attaches one machine, and sees nothing.",
	monitor: "Reads the metrics, and nothing else."
};
function roleOptions(roles) {
	return roles.map((role) => [role, role.charAt(0).toUpperCase() + role.slice(1)]);
}
var MARGIN = 4;
function PairDialog() {
	const own = caller.value?.role ?? "viewer";
	const role = useSignal(own);
	const roles = isAdmin.value ? [
		"admin",
		"member",
		"approver",
		"viewer"
	] : [own, "viewer"];
	const make = async () => a(Code, { ...await body(api.POST("/pairings", { body: { role: role.value } })) });
	return a(FormDialog, {
		title: "Pair a device",
		action: "Show the code",
		run: make,
		children: a(Select, {
			label: "Its role",
			bind: role,
			options: roleOptions(roles),
			hint: ROLE_HINTS[role.value]
		})
	});
}
function Code({ code, url, qr, expires_at }) {
	const page = url?.split("#")[0] ?? "";
	const isLocal = /^https?:\/\/(localhost|127\.|\[::1\])/.test(page);
	const until = new Date(expires_at).toLocaleTimeString(void 0, { timeStyle: "short" });
	return a(Dialog, {
		title: "Scan this with the other device",
		children: a("div", {
			class: "stack pairing",
			children: [
				isLocal && a(Notice, {
					tone: "warn",
					children: [
						"This address works on the daemon’s machine only. ",
						a("code", { children: "sayso pair" }),
						" there tells how to let a phone reach it."
					]
				}),
				a(Qr, { rows: qr ?? [] }),
				a("p", {
					class: "figure mono",
					children: code
				}),
				a("p", {
					class: "hint",
					children: [
						"Or type it at ",
						page,
						". It works once, until ",
						until,
						"."
					]
				})
			]
		})
	});
}
function Qr({ rows }) {
	const side = rows.length + 8;
	const squares = rows.flatMap((row, y) => [...row].map((bit, x) => bit === "1" ? `M${x + MARGIN} ${y + MARGIN}h1v1h-1z` : ""));
	return a("svg", {
		class: "qr",
		viewBox: `0 0 ${side} ${side}`,
		role: "img",
		"aria-label": "The pairing link as a QR code",
		children: a("path", { d: squares.join("") })
	});
}
var LIFETIMES = [
	["", "Never"],
	["1", "In a day"],
	["30", "In 30 days"],
	["365", "In a year"]
];
function Access() {
	const tokens = useResource("tokens", listTokens, `${isDialogOpen.value} ${isVisible.value}`);
	return a(Loaded, {
		from: tokens,
		children: (all) => a($, { children: [a(Group, {
			name: "Paired devices",
			none: "No device is paired.",
			tokens: all.filter(({ paired }) => paired),
			children: a(Button, {
				icon: QrCode,
				onClick: () => openDialog(a(PairDialog, {})),
				children: "Pair a device"
			})
		}), a(Group, {
			name: "Tokens",
			none: "No tokens. Scripts and executors need one.",
			tokens: all.filter(({ paired }) => !paired),
			children: a(Button, {
				icon: Plus,
				onClick: () => openDialog(a(NewToken, {})),
				children: "New token"
			})
		})] })
	});
}
function Group({ name, none, tokens, children }) {
	return a("section", {
		class: "group",
		children: [a("div", {
			class: "group-head",
			children: [a("h2", { children: name }), children]
		}), a("ul", {
			class: "rows",
			children: [tokens.length === 0 && a("li", {
				class: "row hint",
				children: none
			}), tokens.map((token) => a(Row$2, { ...token }, token.token_id))]
		})]
	});
}
function Row$2({ token_id, name, owner, role, paired, created_at, expires_at }) {
	const title = prose(name ?? token_id.slice(0, 8));
	const isThis = token_id === caller.value?.token_id;
	const ends = expires_at && ` · ${Date.parse(expires_at) > Date.now() ? "expires" : "expired"} ${moment(expires_at)}`;
	const confirm = a(FormDialog, {
		title: "Revoke its access?",
		action: "Revoke",
		isDangerous: true,
		run: async () => void await api.DELETE("/tokens/{id}", at(token_id)),
		children: a("p", { children: [
			a("strong", { children: title }),
			" is shut out at once",
			paired ? "" : ", with any device that was paired by it",
			".",
			" ",
			isThis && "That signs you out here."
		] })
	});
	return a("li", {
		class: "row",
		children: [
			a(Icon, { of: paired ? Smartphone : KeyRound }),
			a("span", {
				class: "row-main",
				children: [a("span", {
					class: "row-title",
					children: [
						title,
						" ",
						isThis && a("span", {
							class: "badge",
							children: "This one"
						})
					]
				}), a("span", {
					class: "hint",
					children: [
						role,
						" · ",
						prose(ownerName(owner)),
						" · ",
						a(Age, { of: created_at }),
						ends
					]
				})]
			}),
			a(Button, {
				onClick: () => openDialog(confirm),
				children: "Revoke"
			})
		]
	});
}
function NewToken() {
	const name = useSignal("");
	const role = useSignal(isAdmin.value ? "member" : "executor");
	const owner = useSignal("");
	const days = useSignal("");
	const roles = roleOptions(isAdmin.value ? Object.keys(ROLE_HINTS) : ["executor"]);
	const make = async () => {
		const expires_at = days.value ? new Date(Date.now() + Number(days.value) * 864e5).toISOString() : void 0;
		const wanted = {
			name: name.value.trim(),
			role: role.value,
			owner: owner.value.trim() || void 0,
			expires_at
		};
		const { token } = await body(api.POST("/tokens", { body: wanted }));
		return a(Dialog, {
			title: "Your new token",
			children: a("div", {
				class: "stack secret",
				children: [a(CodeBlock, { text: token ?? "" }), a("p", {
					class: "hint",
					children: "Copy it now. It is not shown again."
				})]
			})
		});
	};
	return a(FormDialog, {
		title: "New token",
		action: "Make token",
		run: make,
		children: [
			a(TextField, {
				label: "Name",
				placeholder: "What it is for",
				bind: name,
				isRequired: true
			}),
			a(Select, {
				label: "Role",
				bind: role,
				options: roles,
				hint: ROLE_HINTS[role.value]
			}),
			isAdmin.value && a(TextField, {
				label: "Owner",
				hint: "Tokens of one owner share their sessions.",
				placeholder: "A new one",
				bind: owner
			}),
			a(Select, {
				label: "Expires",
				bind: days,
				options: LIFETIMES
			})
		]
	});
}
var ROWS_AT_ONCE = 50;
var FILTERS = {
	all: {},
	person: { by: "person" },
	refused: { allowed: false }
};
var FILTER_NAMES = [
	["all", "All"],
	["person", "By people"],
	["refused", "Refused"]
];
function Decisions() {
	const filter = useSignal("all");
	const [room, setRoom] = s(ROWS_AT_ONCE);
	const load = () => upTo(room + 1, (page) => api.GET("/decisions", { params: { query: {
		...page,
		...FILTERS[filter.value],
		newest_first: true
	} } }), (page) => page.decisions);
	const progress = [...sessions.value.values()].reduce((sum, { last_seq }) => sum + last_seq, 0);
	const decisions = useResource(filter.value, load, `${room} ${progress}`);
	return a($, { children: [a("div", {
		class: "toolbar",
		children: a(Segments, {
			label: "Show",
			bind: filter,
			options: FILTER_NAMES
		})
	}), a(Loaded, {
		from: decisions,
		children: (all) => a($, { children: [
			all.length === 0 && a(Empty, {
				icon: Scale,
				title: "No decisions yet",
				children: a("p", { children: "Each call that an agent makes is allowed or refused, and noted here." })
			}),
			a("ul", {
				class: "rows",
				children: all.slice(0, room).map((decision) => a(Row$1, { decision }, decision.tool_call_id))
			}),
			all.length > room && a(Button, {
				onClick: () => setRoom(room + ROWS_AT_ONCE),
				children: "Show older"
			})
		] })
	})] });
}
function Row$1({ decision }) {
	const { tool, input, allowed, decided_by, outcome, session_id, at } = decision;
	const [isOpen, setOpen] = s(false);
	const session = sessions.value.get(session_id);
	return a("li", { children: a("details", {
		onToggle: (event) => setOpen(event.currentTarget.open),
		children: [a("summary", {
			class: "row",
			children: [
				a(Icon, {
					of: allowed ? Check : X,
					class: allowed ? "good" : "bad"
				}),
				a("span", {
					class: "row-main",
					children: [a("span", {
						class: "row-title",
						children: [
							code(toolOf(tool).name),
							" ",
							a("span", {
								class: "subject",
								children: code(subjectOf(input))
							})
						]
					}), a("span", {
						class: "hint",
						children: [
							allowed ? "Allowed" : "Refused",
							" by ",
							a(Decider, { of: decided_by })
						]
					})]
				}),
				a(Age, { of: at })
			]
		}), isOpen && a("div", {
			class: "row-content",
			children: [a(CallInput, {
				tool,
				input
			}), a("p", {
				class: "hint",
				children: [
					moment(at),
					" · ",
					outcome ? `outcome: ${outcome}` : "still running",
					" ·",
					" ",
					a("a", {
						href: `#/sessions/${session_id}`,
						children: session ? prose(titleOf(session)) : "Its session"
					})
				]
			})]
		})]
	}) });
}
function Executors() {
	const all = [...executors.value.values()];
	if (epoch.value === 0) return a(Loading, {});
	return a($, { children: [
		all.length === 0 && a(Empty, {
			icon: Server,
			title: "No executors"
		}),
		a("ul", {
			class: "rows",
			children: all.map((executor) => a(Row, { ...executor }, executor.name))
		}),
		a("p", {
			class: "hint",
			children: [
				"To lend another machine, make an ",
				a("code", { children: "executor" }),
				" token, and run ",
				a("code", { children: "sayso executor" }),
				" there."
			]
		})
	] });
}
function Row({ name, status, owner, last_seen_at, version, sandbox, running_calls }) {
	const isOnline = status === "online";
	const facts = [
		sandbox && `Sandbox: ${sandbox.level}`,
		isOnline && `${counted(running_calls, "call")} running`,
		version && `version ${version}`,
		owner ? `serves ${owner}` : "serves everyone"
	];
	const remove = async () => void await api.DELETE("/executors/{name}", { params: { path: { name } } });
	const confirm = a(FormDialog, {
		title: "Remove this executor?",
		action: "Remove",
		isDangerous: true,
		run: remove,
		children: a("p", { children: [
			"Do this only if ",
			prose(name),
			" will not come back."
		] })
	});
	return a("li", { children: [a("div", {
		class: "row",
		children: [
			a(Icon, { of: Server }),
			a("span", {
				class: "row-main",
				children: [a("span", {
					class: "row-title",
					children: prose(name)
				}), a("span", {
					class: "hint",
					children: [prose(facts.filter(Boolean).join(" · ")), !isOnline && last_seen_at && [" · last seen ", a(Age, { of: last_seen_at }, "age")]]
				})]
			}),
			a("span", {
				class: isOnline ? "badge tone-good" : "badge",
				children: isOnline ? "Online" : "Away"
			}),
			!isOnline && isAdmin.value && a(Button, {
				onClick: () => openDialog(confirm),
				children: "Remove"
			})
		]
	}), sandbox && sandbox.level !== "strict" && a("div", {
		class: "row-content",
		children: a(Notice, {
			tone: "warn",
			children: [message(sandbox.gaps.map(sentence).join("\n")), sandbox.cure && a("p", {
				class: "hint",
				children: message(sentence(sandbox.cure))
			})]
		})
	})] });
}
function listGrants() {
	return allPages((query) => api.GET("/grants", { params: { query } }), (page) => page.grants);
}
function Grants() {
	const grants = useResource("grants", listGrants, `${answerCount.value} ${isVisible.value}`);
	const { error, run } = useAction();
	const revoke = (id) => run(() => api.DELETE("/grants/{id}", at(id)).then(grants.reload));
	const where = (id) => {
		const session = sessions.value.get(id);
		return a("a", {
			href: `#/sessions/${id}`,
			children: session ? prose(titleOf(session)) : "one session"
		});
	};
	return a(Loaded, {
		from: grants,
		children: (all) => a($, { children: [
			a(Failure, { error }),
			all.length === 0 && a(Empty, {
				icon: CheckCheck,
				title: "No grants",
				children: a("p", { children: "Answering with “Don’t ask again” makes one. You can take it back here." })
			}),
			a("ul", {
				class: "rows",
				children: all.toReversed().map(({ grant_id, rule, scope, project, session_id, granted_by, created_at }) => a("li", {
					class: "row",
					children: [a("span", {
						class: "row-main",
						children: [a("span", {
							class: "subject",
							children: code(rule)
						}), a("span", {
							class: "hint",
							children: [
								scope === "session" && session_id ? ["In ", where(session_id)] : prose(`Always in ${lastPart(project)}`),
								" ",
								"· by ",
								a(Decider, { of: granted_by }),
								" · ",
								a(Age, { of: created_at })
							]
						})]
					}), mayWork.value && a(Button, {
						onClick: () => revoke(grant_id),
						children: "Revoke"
					})]
				}, grant_id))
			})
		] })
	});
}
var DAY_MS = 864e5;
var COLOURS = 5;
var RANGES = [
	["7", "7 days"],
	["30", "30 days"],
	["90", "90 days"]
];
var cost = (rows) => rows.reduce((sum, row) => sum + row.known_cost_usd, 0);
var tokens = (rows) => rows.reduce((sum, row) => sum + row.input_tokens + row.output_tokens, 0);
function lastDays(count) {
	return Array.from({ length: count }, (_, n) => new Date(Date.now() - (count - 1 - n) * DAY_MS).toISOString().slice(0, 10));
}
function dayName(day = "") {
	return new Date(day).toLocaleDateString(void 0, {
		month: "short",
		day: "numeric",
		timeZone: "UTC"
	});
}
function grouped(rows, by) {
	return [...new Set(rows.map((row) => row[by]))].map((name) => [name, rows.filter((row) => row[by] === name)]).sort(([, a], [, b]) => cost(b) - cost(a) || tokens(b) - tokens(a));
}
function Spend() {
	const range = useSignal("30");
	const days = lastDays(Number(range.value));
	const load = () => allPages((page) => api.GET("/usage", { params: { query: {
		...page,
		since: days[0]
	} } }), (page) => page.usage);
	const spend = useResource(range.value, load, usage.value);
	return a($, { children: [a("div", {
		class: "toolbar",
		children: a(Segments, {
			label: "Range",
			bind: range,
			options: RANGES
		})
	}), a(Loaded, {
		from: spend,
		children: (rows) => a($, { children: [
			a(Chart, {
				rows,
				days
			}),
			rows.length > 0 && a(Totals, {
				name: "Model",
				groups: grouped(rows, "model")
			}),
			grouped(rows, "owner").length > 1 && a(Totals, {
				name: "Owner",
				groups: grouped(rows, "owner")
			}),
			rows.some((row) => row.cost_usd == null) && a("p", {
				class: "hint",
				children: "Replies from a model with no known price count as tokens, but not as dollars."
			})
		] })
	})] });
}
function Chart({ rows, days }) {
	const [pointed, setPointed] = s();
	const isPriced = cost(rows) > 0 || rows.length === 0;
	const measure = isPriced ? cost : tokens;
	const say = (some) => isPriced ? dollars(cost(some)) : `${compact(tokens(some))} tokens`;
	const on = (day, some = rows) => some.filter((row) => row.day === day);
	const top = roundUp(Math.max(...days.map((day) => measure(on(day)))));
	const models = grouped(rows, "model");
	const told = days.filter((day) => on(day).length > 0).map((day) => `${dayName(day)}: ${say(on(day))}`);
	return a("section", {
		class: "card chart",
		children: [
			a("p", {
				class: "label",
				children: pointed ? dayName(pointed) : `The last ${days.length} days`
			}),
			a("p", {
				class: "figure",
				children: say(pointed ? on(pointed) : rows)
			}),
			a("div", {
				class: "plot",
				role: "img",
				"aria-label": `Spend by day. ${told.join(", ")}`,
				onPointerLeave: () => setPointed(void 0),
				children: [
					a("div", {
						class: "plot-scale",
						children: [
							top,
							top / 2,
							0
						].map((level) => a("span", { children: isPriced ? dollars(level) : compact(level) }, level))
					}),
					a("div", {
						class: "plot-days",
						children: days.map((day) => a("div", {
							class: "plot-day",
							onPointerEnter: () => setPointed(day),
							children: models.map(([model, some], n) => a("div", {
								class: `series-${n % COLOURS}`,
								style: { height: `${100 * measure(on(day, some)) / top}%` }
							}, model))
						}, day))
					}),
					a("div", {
						class: "plot-dates",
						children: [a("span", { children: dayName(days[0]) }), a("span", { children: dayName(days.at(-1)) })]
					})
				]
			})
		]
	});
}
function roundUp(most) {
	if (most <= 0) return 1;
	const unit = 10 ** Math.floor(Math.log10(Math.max(most, .02)));
	return unit * ([
		2,
		4,
		6,
		8
	].find((times) => times * unit >= most) ?? 10);
}
function Totals({ name, groups }) {
	const sum = (rows, part) => compact(rows.reduce((all, row) => all + row[part], 0));
	return a("div", {
		class: "card totals",
		children: a("table", { children: [a("thead", { children: a("tr", { children: [
			a("th", { children: name }),
			a("th", { children: "In" }),
			a("th", { children: "Out" }),
			a("th", { children: "Cost" })
		] }) }), a("tbody", { children: groups.map(([group, rows], n) => a("tr", { children: [
			a("td", { children: [name === "Model" && a("span", { class: `swatch series-${n % COLOURS}` }), prose(group)] }),
			a("td", { children: sum(rows, "input_tokens") }),
			a("td", { children: sum(rows, "output_tokens") }),
			a("td", { children: rows.every((row) => row.cost_usd == null) && cost(rows) === 0 ? "Unknown" : dollars(cost(rows)) })
		] }, group)) })] })
	});
}
var PARTS = [
	{
		path: "decisions",
		name: "Decisions",
		View: Decisions
	},
	{
		path: "grants",
		name: "Grants",
		View: Grants
	},
	{
		path: "spend",
		name: "Spend",
		View: Spend
	},
	{
		path: "executors",
		name: "Executors",
		View: Executors
	},
	{
		path: "access",
		name: "Access",
		View: Access
	}
];
function Oversight({ part }) {
	const parts = PARTS.filter(({ path }) => path !== "access" || mayWork.value);
	const { path, View } = parts.find(({ path }) => path === part) ?? PARTS[0];
	const links = parts.map(({ path, name }) => [`#/oversight/${path}`, name]);
	return a(Page, {
		title: "Oversight",
		tabs: a(Tabs, {
			label: "Oversight",
			current: `#/oversight/${path}`,
			links
		}),
		children: a(View, {})
	});
}
var MOST_SHOWN = 9;
var PAGES = [
	...[
		"Inbox",
		"Sessions",
		"Settings"
	].map((name) => ({
		name,
		to: `#/${name.toLowerCase()}`,
		note: "Page"
	})),
	{
		name: "New session",
		to: "#/new",
		note: "Page"
	},
	...PARTS.map(({ name, path }) => ({
		name,
		to: `#/oversight/${path}`,
		note: "Oversight"
	}))
];
function listenForJump() {
	const press = (event) => {
		if (event.key !== "k" || !(event.ctrlKey || event.metaKey) || document.querySelector("dialog[open]")) return;
		event.preventDefault();
		openDialog(a(Jump, {}));
	};
	document.addEventListener("keydown", press);
	return () => document.removeEventListener("keydown", press);
}
function placesFor(query) {
	const found = [...sessions.value.values()].filter((session) => !session.parent_id && matches(session, query));
	return [
		...PAGES.filter(({ name }) => query && name.toLowerCase().startsWith(query.toLowerCase())),
		...found.sort(byUrgency).map((session) => ({
			name: titleOf(session),
			to: `#/sessions/${session.session_id}`,
			note: projectOf(session)
		})),
		...query ? [] : PAGES
	].slice(0, MOST_SHOWN);
}
function Jump() {
	const [{ query, index }, set] = s({
		query: "",
		index: 0
	});
	const places = placesFor(query.trim());
	const chosen = places[index];
	const press = (event) => {
		const step = {
			ArrowDown: 1,
			ArrowUp: places.length - 1
		}[event.key];
		if (!chosen || step === void 0 && event.key !== "Enter") return;
		event.preventDefault();
		if (step !== void 0) return set({
			query,
			index: (index + step) % places.length
		});
		go(chosen.to);
		closeDialog();
	};
	return a(Dialog, {
		title: "Jump to",
		children: [a("input", {
			role: "combobox",
			"aria-label": "A session or a page",
			"aria-expanded": places.length > 0,
			"aria-controls": "places",
			"aria-activedescendant": chosen && `place-${index}`,
			placeholder: "A session or a page",
			value: query,
			onInput: (event) => set({
				query: event.currentTarget.value,
				index: 0
			}),
			onKeyDown: press
		}), a("div", {
			class: "jump",
			id: "places",
			role: "listbox",
			"aria-label": "Matches",
			children: places.map(({ name, to, note }, n) => a("a", {
				id: `place-${n}`,
				class: "row",
				role: "option",
				"aria-selected": n === index,
				tabIndex: -1,
				href: to,
				onClick: closeDialog,
				children: [a("span", {
					class: "row-main row-title",
					children: prose(name)
				}), a("span", {
					class: "hint",
					children: prose(note)
				})]
			}, to))
		})]
	});
}
function ModelField({ bind }) {
	const { value: known } = useResource("models", () => body(api.GET("/models")));
	const suggestions = known?.models.map(({ model }) => model);
	const placeholder = known?.default_model ?? "provider/model";
	return a(TextField, {
		label: "Model",
		bind,
		placeholder,
		suggestions,
		isCode: true
	});
}
function PolicyField({ bind }) {
	return a(Select, {
		label: "Policy",
		bind,
		options: POLICY_OPTIONS,
		hint: POLICY_HINTS[bind.value]
	});
}
function PlanField({ bind }) {
	return a(Checkbox, {
		label: "Plan first",
		hint: "It only reads until you approve its plan.",
		bind
	});
}
function BudgetField({ bind, isRequired }) {
	return a(TextField, {
		label: "Budget in dollars",
		hint: "At this spend it asks before it goes on.",
		placeholder: "None",
		bind,
		isRequired,
		isAmount: true
	});
}
function OptionsDialog({ session }) {
	const title = useSignal(session.title ?? "");
	const model = useSignal(session.model);
	const policy = useSignal(session.approval_policy);
	const isPlanning = useSignal(session.plan_mode);
	const budget = useSignal(String(session.budget_usd ?? ""));
	const save = async () => {
		const changed = (now, before) => now === before ? void 0 : now;
		const patch = {
			title: changed(title.value, session.title ?? ""),
			model: changed(model.value.trim() || session.model, session.model),
			approval_policy: changed(policy.value, session.approval_policy),
			plan_mode: changed(isPlanning.value, session.plan_mode),
			budget_usd: budget.value ? changed(Number(budget.value), session.budget_usd) : void 0
		};
		learnSession(await body(api.PATCH("/sessions/{id}", {
			...at(session.session_id),
			body: patch
		})));
	};
	return a(FormDialog, {
		title: "Session settings",
		action: "Save",
		run: save,
		children: [
			a(TextField, {
				label: "Title",
				bind: title
			}),
			session.agent === "builtin" && a(ModelField, { bind: model }),
			a(PolicyField, { bind: policy }),
			session.agent === "builtin" && a(BudgetField, {
				bind: budget,
				isRequired: Boolean(session.budget_usd)
			}),
			a(PlanField, { bind: isPlanning })
		]
	});
}
function PromptBox({ place, placeholder, isFirst, onEnter, children }) {
	const { text, images } = promptOf(place);
	const picker = _(null);
	const { error, run } = useAction();
	const hasKeyboard = matchMedia("(pointer: fine)").matches;
	useKeys({ p: () => document.getElementById("prompt")?.focus() });
	const attach = (event, list) => {
		const files = [...list ?? []];
		if (files.length === 0) return;
		event.preventDefault();
		run(async () => {
			if (images.value.length + files.length > 20) throw new Error(`a prompt holds 20 images at most`);
			for (const file of files) {
				const image = await imageFrom(file);
				images.value = [...images.value, image];
			}
		});
	};
	const press = (event) => {
		if (event.key === "Escape") event.target.blur();
		if (!(hasKeyboard && !isFirst && event.key === "Enter" && !event.shiftKey && !event.isComposing) && !isSubmitKey(event)) return;
		event.preventDefault();
		onEnter(isSubmitKey(event));
	};
	const pick = (event) => {
		attach(event, picker.current?.files);
		if (picker.current) picker.current.value = "";
	};
	return a($, { children: [a(Failure, { error }), a("div", {
		class: "prompt-box",
		children: [
			images.value.length > 0 && a("ul", {
				class: "attachments",
				children: images.value.map((image, index) => a("li", { children: [a("img", {
					src: sourceOf(image),
					alt: `Attachment ${index + 1}`
				}), a(Button, {
					icon: X,
					label: "Remove the image",
					onClick: () => images.value = images.value.toSpliced(index, 1)
				})] }, image))
			}),
			a(TextArea, {
				id: "prompt",
				"aria-label": "Prompt",
				placeholder,
				takesFocus: isFirst && hasKeyboard,
				value: text.value,
				onText: (typed) => text.value = typed,
				onKeyDown: press,
				onPaste: (event) => event.clipboardData?.types.includes("text/plain") || attach(event, event.clipboardData?.files),
				onDrop: (event) => attach(event, event.dataTransfer?.files)
			}),
			a("div", {
				class: "prompt-tools",
				children: [
					a("input", {
						ref: picker,
						type: "file",
						accept: "image/*",
						multiple: true,
						hidden: true,
						onChange: pick
					}),
					a(Button, {
						look: "quiet",
						icon: ImagePlus,
						label: "Attach an image",
						onClick: () => picker.current?.click()
					}),
					children
				]
			})
		]
	})] });
}
var RECENT_PROJECTS = 4;
var folder = stored("new:folder", "");
var hasWorktree = stored("new:worktree", false);
var agent = stored("new:agent", "builtin");
var model = stored("new:model", "");
var policy = stored("new:policy", "auto");
var executor = stored("new:executor", "");
var budget = stored("new:budget", "");
function isUrl(text) {
	return /^[a-z+]+:\/\/|^[\w.-]+@[\w.-]+:/i.test(text);
}
function source() {
	const place = folder.value.trim();
	if (!place) return {};
	return isUrl(place) ? { repo_url: place } : {
		repo_path: place,
		workspace: hasWorktree.value ? "worktree" : "direct"
	};
}
async function start(options) {
	const session = await body(api.POST("/sessions", { body: options }));
	learnSession(session);
	const [from, to] = [promptOf("new"), promptOf(session.session_id)];
	[to.text.value, to.images.value] = [from.text.value, from.images.value];
	[from.text.value, from.images.value] = ["", []];
	if (to.text.value.trim()) await sendPrompt(session.session_id, "queue").catch(() => {});
	go(`#/sessions/${session.session_id}`);
}
function NewSession() {
	const isPlanning = useSignal(false);
	const { isBusy, error, run } = useAction();
	const machines = [...executors.value.values()];
	const machine = executors.value.has(executor.value) ? executor.value : machines[0]?.name;
	const agents = useResource(machine ?? null, () => body(api.GET("/agents", { params: { query: { executor: machine } } }))).value?.agents;
	const chosen = agents?.find(({ name }) => name === agent.value);
	const isBuiltIn = agent.value === "builtin";
	const canPlan = chosen?.can_plan !== false;
	const submit = (event) => {
		event?.preventDefault();
		const ofBuiltIn = {
			model: model.value.trim() || void 0,
			budget_usd: budget.value ? Number(budget.value) : void 0
		};
		const options = {
			executor: machine,
			agent: agent.value,
			approval_policy: policy.value,
			plan_mode: canPlan && isPlanning.value
		};
		run(() => start({
			...source(),
			...options,
			...isBuiltIn && ofBuiltIn
		}));
	};
	return a(Page, {
		title: "New session",
		children: [isBuiltIn && a(SetUp, {}), a("form", {
			class: "stack new-session",
			onSubmit: submit,
			children: [
				a(PromptBox, {
					place: "new",
					placeholder: "What should the agent do?",
					isFirst: true,
					onEnter: () => submit()
				}),
				a(FolderFields, { machine }),
				a("div", {
					class: "pair",
					children: [
						a(AgentField, {
							agents,
							chosen
						}),
						isBuiltIn && a(ModelField, { bind: model }),
						a(PolicyField, { bind: policy }),
						isBuiltIn && a(BudgetField, { bind: budget }),
						machines.length > 1 && a(Select, {
							label: "Executor",
							bind: executor,
							options: machines.map(executorOption)
						})
					]
				}),
				canPlan && a(PlanField, { bind: isPlanning }),
				a(Failure, { error }),
				a("div", {
					class: "actions",
					children: a(Button, {
						type: "submit",
						look: "primary",
						isOff: isBusy,
						children: isBusy ? "Starting…" : "Start session"
					})
				})
			]
		})]
	});
}
function executorOption({ name, status }) {
	return [name, status === "online" ? name : `${name} (away)`];
}
function FolderFields({ machine }) {
	const known = (useResource("projects", () => body(api.GET("/projects"))).value?.projects ?? []).filter((project) => project.executor === machine).map(({ project }) => project);
	const place = folder.value.trim();
	return a($, { children: [
		a(TextField, {
			label: "Folder or repository",
			placeholder: "A path, or a URL to clone",
			hint: !place && "Left empty, the agent gets an empty scratch folder.",
			suggestions: known,
			bind: folder,
			isCode: true
		}),
		known.length > 0 && a("div", {
			class: "recent",
			children: [a("span", {
				class: "hint",
				children: "Recent"
			}), known.slice(0, RECENT_PROJECTS).map((project) => a(Button, {
				icon: Folder$1,
				onClick: () => folder.value = project,
				children: prose(lastPart(project))
			}, project))]
		}),
		place && !isUrl(place) && a(Checkbox, {
			label: "Work in a new worktree",
			hint: "On a branch of its own. Your checkout stays as it is.",
			bind: hasWorktree
		})
	] });
}
function AgentField({ agents = [], chosen }) {
	const options = agents.map(({ name, title, status }) => [name, status === "ready" ? title : `${title} (${status})`]);
	const trouble = [chosen?.reason, chosen?.hint].flatMap((words) => words ? sentence(words) : []).join(" ");
	return a(Select, {
		label: "Agent",
		bind: agent,
		hint: trouble && message(trouble),
		options: chosen ? options : [[agent.value, agent.value], ...options]
	});
}
var KINDS = {
	before_turn: "Before",
	after_turn: "After",
	before_restore: "Before an undo",
	requested: "Checkpoint"
};
function useCheckpoints(id) {
	return useResource(id, async () => {
		return (await allPages((query) => api.GET("/sessions/{id}/checkpoints", { params: {
			path: { id },
			query
		} }), (page) => page.checkpoints)).reverse();
	});
}
function optionOf({ checkpoint_id, kind, label, created_at }) {
	const words = label ? ` “${spelled(label.slice(0, 60))}”` : "";
	return [checkpoint_id, `${KINDS[kind] ?? kind}${words}, ${moment(created_at)}`];
}
function UndoDialog({ session: { session_id: id, agent } }) {
	const checkpoints = useCheckpoints(id);
	const chosen = useSignal("");
	const files = useSignal(true);
	const history = useSignal(agent === "builtin");
	const usable = checkpoints.value?.filter(({ kind }) => kind !== "after_turn") ?? [];
	const lastTurn = usable.find(({ kind, undone }) => kind === "before_turn" && !undone) ?? usable[0];
	if (!chosen.peek() && lastTurn) chosen.value = lastTurn.checkpoint_id;
	const undo = async (force) => {
		if (!chosen.value) throw new Error("there is nothing to undo yet");
		const params = { path: {
			id,
			checkpoint_id: chosen.value
		} };
		const restore = {
			files: files.value,
			history: history.value,
			force
		};
		await api.POST("/sessions/{id}/checkpoints/{checkpoint_id}/restore", {
			params,
			body: restore
		});
	};
	return a(FormDialog, {
		title: "Undo",
		action: "Undo",
		force: {
			codes: ["conflict", "no_checkpoints"],
			action: "Undo anyway"
		},
		run: undo,
		children: [
			a(Loaded, {
				from: checkpoints,
				children: () => a(Select, {
					label: "Go back to",
					hint: "An undo can itself be undone.",
					bind: chosen,
					options: usable.map(optionOf)
				})
			}),
			a(Checkbox, {
				label: "Files",
				hint: "Take back what the agent has changed since. Your own edits stay.",
				bind: files
			}),
			agent === "builtin" && a(Checkbox, {
				label: "Conversation",
				hint: "The model forgets what was said since.",
				bind: history
			})
		]
	});
}
function ForkDialog({ session: { session_id: id } }) {
	const checkpoints = useCheckpoints(id);
	const chosen = useSignal("");
	const title = useSignal("");
	const fork = async () => {
		const request = {
			checkpoint_id: chosen.value || void 0,
			title: title.value || void 0
		};
		const made = await body(api.POST("/sessions/{id}/fork", {
			...at(id),
			body: request
		}));
		learnSession(made);
		go(`#/sessions/${made.session_id}`);
	};
	return a(FormDialog, {
		title: "Fork",
		action: "Fork",
		run: fork,
		children: [
			a("p", {
				class: "hint",
				children: "A new session, with the conversation so far and its own copy of the files."
			}),
			a(Select, {
				label: "From",
				bind: chosen,
				options: [["", "Now"], ...(checkpoints.value ?? []).map(optionOf)]
			}),
			a(TextField, {
				label: "Title",
				placeholder: "Optional",
				bind: title
			})
		]
	});
}
function PublishDialog({ session }) {
	const mode = useSignal("branch");
	const branch = useSignal(session.branch ?? "");
	const message = useSignal(session.title ?? "");
	const publish = async () => {
		const request = {
			mode: mode.value,
			branch_name: branch.value.trim() || void 0,
			message: message.value || void 0
		};
		return a(Published, { ...await body(api.POST("/sessions/{id}/publish", {
			...at(session.session_id),
			body: request
		})) });
	};
	return a(FormDialog, {
		title: "Publish",
		action: "Publish",
		run: publish,
		children: [
			a(Segments, {
				label: "How",
				bind: mode,
				options: [["branch", "Push a branch"], ["pr", "Open a pull request"]]
			}),
			a(TextField, {
				label: "Branch",
				bind: branch,
				isCode: true
			}),
			a(TextField, {
				label: "Commit message",
				hint: "For what is not committed yet.",
				bind: message
			})
		]
	});
}
function Published({ branch_name, commit, remote, pr_url }) {
	return a(Dialog, {
		title: "Published",
		children: a("div", {
			class: "stack",
			children: [a("p", { children: [
				"Pushed ",
				a("code", { children: commit.slice(0, 8) }),
				" as ",
				a("code", { children: code(branch_name) }),
				" to ",
				a("code", { children: code(remote) }),
				"."
			] }), pr_url && /^https?:\/\//.test(pr_url) && a("a", {
				class: "button primary",
				href: pr_url,
				target: "_blank",
				rel: "noopener noreferrer",
				children: "See the pull request"
			})]
		})
	});
}
function CloseDialog({ session: { session_id: id, status } }) {
	const isClosed = status === "closed";
	const erases = useSignal(isClosed);
	const close = async (force) => {
		await api.DELETE("/sessions/{id}", { params: {
			path: { id },
			query: {
				force,
				purge: erases.value
			}
		} });
		go("#/sessions");
		if (erases.value) forgetSession(id);
	};
	const action = erases.value ? "Erase" : "Close session";
	return a(FormDialog, {
		title: `${isClosed ? "Erase" : "Close"} this session?`,
		action,
		force: {
			codes: ["unsaved_work"],
			action: "Discard the work"
		},
		isDangerous: true,
		run: close,
		children: [a("p", { children: isClosed ? "Its history is erased for good." : "It stops, and takes no more prompts." }), !isClosed && a(Checkbox, {
			label: "Erase its history too",
			hint: "This cannot be undone.",
			bind: erases
		})]
	});
}
async function download({ session_id }, what) {
	const response = await fetchRaw(`/sessions/${session_id}/workspace/${what}`);
	const link = document.createElement("a");
	link.href = URL.createObjectURL(await response.blob());
	link.download = `sayso-${session_id.slice(0, 8)}.${what === "archive" ? "tar.gz" : "patch"}`;
	link.click();
	setTimeout(() => URL.revokeObjectURL(link.href), 6e4);
}
var MOST_PATCH = 8e6;
var FILES_AT_ONCE = 300;
var FILES_UNFOLDED = 20;
var LINES_UNFOLDED = 400;
async function loadChanges(id) {
	const diff = await body(api.GET("/sessions/{id}/workspace/diff", at(id)));
	const patch = diff.files.length > 0 ? await readPatch(id, diff.snapshot_id) : "";
	const parsed = parseDiff(patch);
	if (patch.length >= MOST_PATCH) parsed.pop();
	return {
		...diff,
		lines: new Map(parsed.map(({ path, lines }) => [path, lines]))
	};
}
async function readPatch(id, snapshotId) {
	const reader = (await fetchRaw(`/sessions/${id}/workspace/patch?snapshot_id=${snapshotId}`)).body?.pipeThrough(new TextDecoderStream()).getReader();
	let patch = "";
	while (reader && patch.length < MOST_PATCH) {
		const { done, value } = await reader.read();
		if (done) return patch;
		patch += value;
	}
	await reader?.cancel();
	return patch;
}
function Changes({ session }) {
	const id = session.session_id;
	const changes = useResource(id, () => loadChanges(id), session.last_seq);
	const [room, setRoom] = s(FILES_AT_ONCE);
	return a(Scroller, { children: a("div", {
		class: "column wide",
		children: [a(Toolbar, {
			session,
			files: changes.value?.files
		}), a(Loaded, {
			from: changes,
			children: ({ files, lines, excluded_files }) => a($, { children: [
				files.length === 0 && a(Empty, {
					icon: FileCheck,
					title: "No changes",
					children: a("p", { children: "The files are as they were when the session began." })
				}),
				files.slice(0, room).map((file, index) => a(ChangedFile, {
					file,
					lines: lines.get(file.path),
					isEarly: index < FILES_UNFOLDED
				}, file.path)),
				files.length > room && a(Button, {
					onClick: () => setRoom(room + FILES_AT_ONCE),
					children: "Show more files"
				}),
				excluded_files.length > 0 && a(Notice, {
					tone: "warn",
					children: ["Too large or unreadable to compare: ", code(excluded_files.slice(0, 50).join(", "))]
				})
			] })
		})]
	}) });
}
function Toolbar({ session, files = [] }) {
	const { isBusy, error, run } = useAction();
	const sum = (part) => files.reduce((total, file) => total + file[part], 0);
	const isOurs = mayWork.value && !session.parent_id;
	const isOpen = isOurs && session.status !== "closed";
	return a($, { children: [a("div", {
		class: "toolbar",
		children: [
			a("p", {
				class: "toolbar-words",
				children: [
					counted(files.length, "file"),
					" changed ",
					a(Tally, {
						additions: sum("additions"),
						deletions: sum("deletions")
					})
				]
			}),
			isOpen && a(Button, {
				icon: Undo2,
				onClick: () => openDialog(a(UndoDialog, { session })),
				children: "Undo"
			}),
			isOurs && a(Button, {
				icon: GitFork,
				onClick: () => openDialog(a(ForkDialog, { session })),
				children: "Fork"
			}),
			a(Button, {
				icon: Download,
				isOff: isBusy || !files.length,
				onClick: () => run(() => download(session, "patch")),
				children: "Patch"
			}),
			a(Button, {
				icon: Download,
				isOff: isBusy,
				onClick: () => run(() => download(session, "archive")),
				children: "Archive"
			}),
			isOpen && a(Button, {
				look: "primary",
				icon: GitPullRequestArrow,
				onClick: () => openDialog(a(PublishDialog, { session })),
				children: "Publish"
			})
		]
	}), a(Failure, { error })] });
}
function ChangedFile({ file, lines, isEarly }) {
	const { path, old_path, status, additions, deletions } = file;
	const [isOpen, setOpen] = s(isEarly && status !== "deleted" && additions + deletions <= LINES_UNFOLDED);
	return a("details", {
		class: "file",
		open: isOpen,
		onToggle: (event) => setOpen(event.currentTarget.open),
		children: [
			a("summary", {
				class: "file-head",
				children: [
					a(Icon, {
						of: ChevronRight,
						class: "chevron"
					}),
					a("span", {
						class: "file-path",
						children: code(old_path ? `${old_path} → ${path}` : path)
					}),
					status !== "modified" && a("span", {
						class: "badge",
						children: status
					}),
					a(Tally, {
						additions,
						deletions
					})
				]
			}),
			isOpen && lines && a(DiffLines, {
				path,
				lines,
				first: 2 * LINES_UNFOLDED
			}),
			isOpen && !lines && a("p", {
				class: "hint padded",
				children: "The changes are too large to show here. The patch has them all."
			})
		]
	});
}
function SessionMenu({ id }) {
	const { session } = useSession(id);
	const { isBusy, error, run } = useAction();
	if (!session) return null;
	const isOurs = mayWork.value && !session.parent_id;
	const isOpen = isOurs && session.status !== "closed";
	const opens = (Next) => () => openDialog(a(Next, { session }));
	const does = (work) => () => run(() => work().then(closeDialog));
	const summarise = () => api.POST("/sessions/{id}/compact", {
		...at(id),
		body: {}
	});
	const actions = [
		{
			when: isOpen,
			icon: SlidersHorizontal,
			name: "Settings",
			act: opens(OptionsDialog)
		},
		{
			when: isOpen && session.agent === "builtin",
			icon: ScrollText,
			name: "Summarise",
			act: does(summarise)
		},
		{
			when: isOpen,
			icon: Undo2,
			name: "Undo",
			act: opens(UndoDialog)
		},
		{
			when: isOurs,
			icon: GitFork,
			name: "Fork",
			act: opens(ForkDialog)
		},
		{
			when: true,
			icon: Download,
			name: "Download",
			act: does(() => download(session, "archive"))
		},
		{
			when: isOpen,
			icon: GitPullRequestArrow,
			name: "Publish",
			act: opens(PublishDialog)
		},
		{
			when: isOurs,
			icon: Archive,
			name: isOpen ? "Close session" : "Erase",
			act: opens(CloseDialog)
		}
	];
	return a(Dialog, {
		title: "This session",
		children: a("div", {
			class: "stack",
			children: [
				a("div", {
					class: "menu",
					children: actions.map(({ when, icon, name, act }) => when && a(Button, {
						icon,
						isOff: isBusy,
						onClick: act,
						children: name
					}, name))
				}),
				a(Failure, { error }),
				a(Background, { session }),
				a(About, { session })
			]
		})
	});
}
function Background({ session: { session_id: id, last_seq } }) {
	const { value, reload } = useResource(id, () => body(api.GET("/sessions/{id}/commands", at(id))), last_seq);
	const { error, run } = useAction();
	const running = value?.commands.filter(({ status }) => status === "running") ?? [];
	const stop = (tool_call_id) => run(() => api.DELETE("/sessions/{id}/commands/{tool_call_id}", { params: { path: {
		id,
		tool_call_id
	} } }).then(reload));
	if (running.length === 0) return null;
	return a("section", {
		class: "stack",
		children: [
			a("h3", {
				class: "label",
				children: "Running in the background"
			}),
			a("ul", {
				class: "rows",
				children: running.map(({ tool_call_id, command }) => a("li", {
					class: "row",
					children: [a("span", {
						class: "row-main mono",
						children: code(command)
					}), mayWork.value && a(Button, {
						onClick: () => stop(tool_call_id),
						children: "Stop"
					})]
				}, tool_call_id))
			}),
			a(Failure, { error })
		]
	});
}
function About({ session }) {
	const { input_tokens, output_tokens, cost_usd } = session.usage;
	const facts = {
		Agent: session.agent,
		Model: session.model,
		Folder: session.workspace_path,
		Branch: session.branch,
		Executor: session.executor,
		Isolation: session.isolation === "sandbox" ? `sandbox, ${session.sandbox}` : session.isolation,
		Tokens: `${compact(input_tokens)} in, ${compact(output_tokens)} out`,
		Cost: cost_usd == null ? null : dollars(cost_usd),
		Owner: ownerName(session.owner),
		Started: moment(session.created_at),
		Id: session.session_id
	};
	return a("dl", {
		class: "call-fields",
		children: Object.entries(facts).map(([name, value]) => value && a("div", { children: [a("dt", { children: name }), a("dd", { children: prose(value) })] }, name))
	});
}
function Composer({ session, onSent }) {
	const id = session.session_id;
	const { isBusy, error, run } = useAction();
	const hasWords = promptOf(id).text.value.trim() !== "";
	const isAtWork = session.status === "running" || session.status === "needs_input";
	const send = (delivery) => hasWords && run(() => sendPrompt(id, delivery).then(onSent));
	const stop = () => run(() => api.POST("/sessions/{id}/cancel", {
		...at(id),
		body: {}
	}));
	if (!mayWork.value || session.status === "closed" && !hasWords) return null;
	if (session.parent_id) return a("div", {
		class: "actions",
		children: [a(Failure, { error }), a(Button, {
			icon: Square,
			onClick: stop,
			children: "Stop this subagent"
		})]
	});
	const model = session.agent === "builtin" ? lastPart(session.model) : session.agent;
	return a($, { children: [a(Failure, { error }), a(PromptBox, {
		place: id,
		placeholder: isAtWork ? "Steer it, or queue what comes next" : "What next?",
		onEnter: (withControl) => send(withControl && isAtWork ? "steer" : "queue"),
		children: [
			a("div", {
				class: "prompt-options",
				children: a(Button, {
					look: "quiet",
					icon: SlidersHorizontal,
					onClick: () => openDialog(a(OptionsDialog, { session })),
					children: [
						spelled(model),
						" · ",
						session.plan_mode ? "plan mode" : session.approval_policy
					]
				})
			}),
			isAtWork && hasWords && a($, { children: [a(Button, {
				isOff: isBusy,
				onClick: () => send("steer"),
				children: "Steer now"
			}), a(Button, {
				look: "primary",
				isOff: isBusy,
				onClick: () => send("queue"),
				children: "Queue"
			})] }),
			!isAtWork && a(Button, {
				look: "primary",
				icon: ArrowUp,
				label: "Send",
				isOff: isBusy || !hasWords,
				onClick: () => send("queue")
			}),
			isAtWork && !hasWords && a(Stop, { onClick: stop })
		]
	})] });
}
function Stop({ onClick }) {
	const box = _(null);
	const isSteady = useSteady(box);
	return a("span", {
		ref: box,
		children: a(Button, {
			icon: Square,
			isOff: !isSteady,
			onClick,
			children: "Stop"
		})
	});
}
function Folded({ icon, name, subject, state, glimpse, children }) {
	const [isOpen, setOpen] = s(false);
	return a("div", {
		class: "folded",
		children: [a("details", {
			onToggle: (event) => setOpen(event.currentTarget.open),
			children: [a("summary", { children: [
				a(Icon, { of: icon }),
				a("span", {
					class: "folded-name",
					children: code(name)
				}),
				a("span", {
					class: "folded-subject",
					children: subject
				}),
				state,
				a(Icon, {
					of: ChevronRight,
					class: "chevron"
				})
			] }), isOpen && a("div", {
				class: "folded-content",
				children: children()
			})]
		}), !isOpen && glimpse && a("div", {
			class: "folded-content glimpse",
			children: glimpse
		})]
	});
}
function Pictures({ of: { session_id: id, seq, images } }) {
	const params = {
		path: { id },
		query: { seq: seq ?? 0 }
	};
	const { value } = useResource(images?.length ? `${id} ${seq}` : null, () => body(api.GET("/sessions/{id}/images", { params })));
	if (!images?.length) return null;
	return a("div", {
		class: "pictures",
		children: images.map((_, index) => {
			const image = value?.images[index];
			const picture = image && a("img", {
				src: sourceOf(image),
				alt: `Attachment ${index + 1}`
			});
			const enlarge = () => openDialog(a(Dialog, {
				title: "Image",
				children: a("div", {
					class: "enlarged",
					children: image && a("img", {
						src: sourceOf(image),
						alt: "Enlarged"
					})
				})
			}));
			return a("button", {
				type: "button",
				"aria-label": `Enlarge image ${index + 1}`,
				onClick: enlarge,
				children: picture
			}, index);
		})
	});
}
var OUTCOMES = {
	error: ["Failed", "tone-bad"],
	denied: ["Refused", "tone-bad"],
	cancelled: ["Cancelled", ""],
	interrupted: ["Interrupted", "tone-warn"],
	unknown: ["Outcome unknown", "tone-warn"]
};
function ToolCall({ log, ...props }) {
	const { call, started, result, interaction } = props;
	const live = useComputed(() => log.outputs.value[call.tool_call_id]).value;
	if (interaction?.status === "pending") return null;
	const { icon, name } = toolOf(call.tool);
	const child = started?.child_session_id && a(Subagent, { id: started.child_session_id });
	const receipt = interaction && a(Receipt, {
		interaction,
		isBare: true
	});
	const running = !result && live && a(Output, {
		text: live,
		end: "tail"
	});
	return a(Folded, {
		icon,
		name,
		subject: code(subjectOf(started?.input ?? call.input)),
		state: a(State, { ...props }),
		glimpse: (receipt || child || running) && [
			receipt,
			child,
			running
		],
		children: () => [
			a(Details, { ...props }, "details"),
			running,
			receipt,
			child
		]
	});
}
function State({ started, result }) {
	if (!result) return started ? a(Spinner, {}) : null;
	if (result.outcome !== "ok") {
		const [word, tone] = OUTCOMES[result.outcome] ?? [result.outcome, ""];
		return a("span", {
			class: `badge ${tone}`,
			children: word
		});
	}
	const ms = Date.parse(result.at ?? "") - Date.parse(started?.at ?? "");
	return a("span", {
		class: "folded-state",
		children: [ms >= 1500 && duration(ms), a(Icon, {
			of: Check,
			class: "good"
		})]
	});
}
function Details({ call, started, result, interaction }) {
	const input = started?.input ?? call.input;
	const asked = interaction?.kind === "permission" && !started?.input ? interaction.request.diff : void 0;
	const { plan } = fieldsOf(input);
	const decider = !interaction && (started?.decided_by ?? result?.decided_by);
	return a($, { children: [
		typeof plan === "string" && a(Markdown, { text: plan }),
		typeof plan !== "string" && a("div", {
			class: asked ? "stack" : "stack unplaced",
			children: a(CallInput, {
				tool: call.tool,
				input,
				diff: asked ?? diffOf(input)
			})
		}),
		result?.outcome === "unknown" && a(Notice, {
			tone: "warn",
			children: "Its executor was lost while it ran. It may have had its effect, and was not repeated."
		}),
		result?.output && a(Output, {
			text: result.output,
			end: call.tool === "shell" ? "tail" : "head"
		}),
		result && a(Pictures, { of: result }),
		result?.truncated && a("p", {
			class: "hint",
			children: "The middle of the output was too long to keep."
		}),
		decider && a("p", {
			class: "hint",
			children: [
				started ? "Allowed" : "Refused",
				" by ",
				a(Decider, { of: decider })
			]
		})
	] });
}
function diffOf(input) {
	const { path, old_string, new_string } = fieldsOf(input);
	if (typeof path !== "string" || typeof old_string !== "string" || typeof new_string !== "string") return void 0;
	const [removed, added] = [old_string.split("\n"), new_string.split("\n")];
	const lines = [...removed.map((line) => `-${line}`), ...added.map((line) => `+${line}`)];
	return [
		`+++ b/${path}`,
		`@@ -1,${removed.length} +1,${added.length} @@`,
		...lines
	].join("\n");
}
function Subagent({ id }) {
	const { session } = useSession(id);
	return a("a", {
		class: "subagent",
		href: `#/sessions/${id}`,
		children: [session && session.status !== "closed" && [a(StatusMark, { session }, "mark"), `${statusOf(session).words} · `], "See its transcript"]
	});
}
var STOPS = {
	unloaded: "The agent was unloaded while it waits",
	failed: "The agent’s program ended",
	lost: "The agent was lost with its executor"
};
function EntryView({ entry, log }) {
	if (entry.kind === "turn_end") return a(TurnEnd, {
		event: entry.event,
		startedAt: entry.startedAt
	});
	if (entry.kind === "event") return a($, { children: eventView(entry.event) });
	const { call, started, result, interaction } = entry;
	return a(ToolCall, {
		call,
		started,
		result,
		interaction,
		log
	});
}
function eventView(event) {
	switch (event.type) {
		case "user_message": return a(Said, { event });
		case "assistant_message":
		case "assistant_step": return a($, { children: [event.thinking && a(Thinking, { text: event.thinking }), "text" in event && a(Markdown, { text: event.text })] });
		case "interaction_resolved": return a(Receipt, { interaction: event.interaction });
		case "error":
		case "restore_failed": return a(Notice, {
			tone: "bad",
			children: message(sentence(event.message))
		});
		case "warning":
		case "compaction_failed": return a(Notice, {
			tone: "warn",
			children: message(sentence(event.message))
		});
		case "compacted": return a(Folded, {
			icon: ScrollText,
			name: "Summarised the conversation so far",
			children: () => a(Markdown, { text: event.summary })
		});
		case "restored": return a("p", {
			class: "milestone",
			children: restoredWords(event)
		});
		case "forked": return a("p", {
			class: "milestone",
			children: a("a", {
				href: `#/sessions/${event.from}`,
				children: "Forked from another session"
			})
		});
		case "context_trimmed": return a("p", {
			class: "milestone",
			children: "Old output was dropped from the model’s context"
		});
		case "checkpoint": return a("p", {
			class: "milestone",
			children: prose(event.label ? `Checkpoint: ${event.label}` : "Checkpoint")
		});
		case "agent_stopped": return event.cause in STOPS && a("p", {
			class: "milestone",
			children: STOPS[event.cause]
		});
		case "reset": return a("p", {
			class: "milestone",
			children: "Restored from a backup. Whatever came after this point is gone"
		});
		case "session_closed": return a("p", {
			class: "milestone",
			children: "Closed"
		});
		default: return null;
	}
}
function restoredWords({ files, history, paths }) {
	return `Took back ${[files && `the changes to ${counted(paths.length, "file")}`, history && "the conversation"].filter(Boolean).join(" and ")}`;
}
function Said({ event }) {
	const { text, at } = event;
	return a("div", {
		class: "said",
		title: at ? moment(at) : void 0,
		children: [a("p", {
			class: "verbatim",
			dir: "auto",
			children: prose(text)
		}), a(Pictures, { of: event })]
	});
}
function Thinking({ text }) {
	return a(Folded, {
		icon: Brain,
		name: "Thinking",
		children: () => a(Markdown, { text })
	});
}
var ENDINGS = {
	completed: "Done",
	cancelled: "Stopped",
	error: "Failed",
	limit: "At a limit"
};
function TurnEnd({ event, startedAt }) {
	const { status, usage, reason, at } = event;
	const tokens = usage.input_tokens + usage.output_tokens;
	const facts = [
		ENDINGS[status] ?? status,
		startedAt && at && duration(Date.parse(at) - Date.parse(startedAt)),
		tokens && `${compact(tokens)} tokens`,
		usage.cost_usd && dollars(usage.cost_usd)
	];
	return a($, { children: [status === "limit" && reason && a(Notice, {
		tone: "warn",
		children: message(sentence(reason))
	}), a("p", {
		class: "turn-end",
		children: facts.filter(Boolean).join(" · ")
	})] });
}
var FIRST_PAUSE_MS = 250;
var LONGEST_PAUSE_MS = 4e3;
function keepStreaming(listener) {
	const ended = new AbortController();
	run(listener, ended.signal);
	return () => ended.abort();
}
async function run(listener, ended) {
	let pauseMs = FIRST_PAUSE_MS;
	while (!ended.aborted) {
		const began = Date.now();
		const error = await read(listener, ended).catch((error) => error instanceof ApiError ? error : null);
		if (ended.aborted) return;
		listener.onBreak?.(error ?? null);
		pauseMs = Date.now() - began > LONGEST_PAUSE_MS ? FIRST_PAUSE_MS : Math.min(pauseMs * 2, LONGEST_PAUSE_MS);
		await pause(pauseMs * (.5 + Math.random() / 2));
	}
}
async function read(listener, ended) {
	const attempt = new AbortController();
	const { signal } = attempt;
	const giveUp = () => attempt.abort();
	let heardAt = Date.now();
	const watchdog = setInterval(() => Date.now() - heardAt > 35e3 && giveUp(), 1e3);
	ended.addEventListener("abort", giveUp, { signal });
	addEventListener("offline", giveUp, { signal });
	try {
		const reader = (await fetchRaw(listener.path(), {
			signal,
			headers: { accept: "text/event-stream" }
		})).body?.pipeThrough(new TextDecoderStream()).getReader();
		const items = [];
		const parser = createParser({ onEvent: ({ data }) => items.push(JSON.parse(data)) });
		listener.onOpen?.();
		for (;;) {
			const chunk = await reader?.read();
			if (!chunk || chunk.done || signal.aborted) return;
			heardAt = Date.now();
			parser.feed(chunk.value);
			listener.onItems(items.splice(0));
		}
	} finally {
		clearInterval(watchdog);
		giveUp();
	}
}
function pause(ms) {
	return new Promise((resume) => {
		const done = () => {
			clearTimeout(timer);
			removeEventListener("online", done);
			resume();
		};
		const timer = setTimeout(done, ms);
		addEventListener("online", done);
	});
}
function fold(events) {
	const undone = undoneIn(events);
	const folder = new Folder();
	for (const event of events) folder.add(event, {
		seq: event.seq ?? 0,
		isUndone: undone.has(event)
	});
	return {
		entries: folder.entries,
		todos: folder.todos,
		unread: [...folder.unread.values()],
		open: [...folder.open]
	};
}
function undoneIn(events) {
	const undone = new Set();
	let keptUpTo = Number.POSITIVE_INFINITY;
	for (const event of events.toReversed()) if ((event.seq ?? 0) > keptUpTo) undone.add(event);
	else if (event.type === "restored" && event.history) keptUpTo = event.to_seq;
	return undone;
}
var Folder = class {
	entries = [];
	unread = new Map();
	open = new Set();
	todos = [];
	calls = new Map();
	starts = new Map();
	add(event, place) {
		const turn = event.turn_id ?? "";
		switch (event.type) {
			case "turn_queued":
				this.unread.set(turn, {
					key: turn,
					text: event.prompt,
					turnId: turn,
					inTurn: turn
				});
				return;
			case "steer_queued":
				this.unread.set(event.message_id, {
					key: event.message_id,
					text: event.text,
					inTurn: turn
				});
				return;
			case "turn_started":
				this.unread.delete(turn);
				this.starts.set(turn, event.at);
				return;
			case "turn_ended": {
				const isWithdrawn = this.unread.has(turn);
				for (const { key, inTurn } of this.unread.values()) if (inTurn === turn) this.unread.delete(key);
				if (!isWithdrawn) this.entries.push({
					...place,
					kind: "turn_end",
					event,
					startedAt: this.starts.get(turn)
				});
				return;
			}
			case "todos_changed":
				if (!place.isUndone) this.todos = event.todos;
				return;
			case "tool_call": {
				const entry = {
					...place,
					kind: "call",
					call: event
				};
				this.calls.set(event.tool_call_id, entry);
				this.entries.push(entry);
				return;
			}
			case "tool_started":
				this.amend(event.tool_call_id, { started: event });
				return;
			case "tool_result":
				this.amend(event.tool_call_id, { result: event });
				return;
			case "interaction_requested":
				this.open.add(event.interaction.interaction_id);
				this.amend(event.interaction.tool_call_id, { interaction: event.interaction });
				return;
			case "interaction_resolved":
				this.open.delete(event.interaction.interaction_id);
				if (this.amend(event.interaction.tool_call_id, { interaction: event.interaction })) return;
				break;
			case "user_message": this.unread.delete(event.message_id);
		}
		this.entries.push({
			...place,
			kind: "event",
			event
		});
	}
	amend(callId, news) {
		const call = this.calls.get(callId ?? "");
		if (call) Object.assign(call, news);
		return call !== void 0;
	}
};
var PAGE = 150;
var MOST_FOLLOWED = 1500;
var SessionLog = class {
	id;
	events = y(null);
	error = y(void 0);
	story = p(() => fold(this.events.value ?? []));
	hasOlder = y(false);
	draft = y(null);
	outputs = y({});
	isFollowed = true;
	constructor(id) {
		this.id = id;
	}
	follow() {
		const lastSeq = p(() => sessions.value.get(this.id)?.last_seq ?? 0);
		const isOver = p(() => this.events.value?.at(-1)?.type === "session_closed");
		const isLive = p(() => transcriptLease.isHeld.value && this.events.value !== null && !isOver.value);
		const claim = () => transcriptLease.claim();
		addEventListener("focus", claim);
		const stops = [
			x(() => isVisible.value ? claim() : transcriptLease.release()),
			x(() => isLive.value ? f(() => this.stream()) : void 0),
			x(() => {
				epoch.value;
				if (isVisible.value && !isLive.value && lastSeq.value > this.cursor() || this.events.peek() === null) this.catchUp();
			})
		];
		return () => {
			for (const stop of stops) stop();
			removeEventListener("focus", claim);
			transcriptLease.release();
		};
	}
	loadOlder = oneAtATime(async () => {
		const first = this.events.peek()?.[0];
		if (!first?.seq || !this.hasOlder.peek()) return;
		await this.fetch(first.seq, (older, hasOlder) => {
			if (this.events.peek()?.[0] !== first) return;
			this.events.value = [...older, ...this.events.peek() ?? []];
			this.hasOlder.value = hasOlder;
		});
	});
	catchUp = oneAtATime(() => this.fetch(void 0, (newest, hasOlder) => {
		if (!((newest[0]?.seq ?? 0) <= this.cursor())) {
			this.events.value = [];
			this.hasOlder.value = hasOlder;
		}
		this.take(newest);
	}));
	async fetch(before, use) {
		try {
			const { events, next_cursor } = await eventsBefore(this.id, PAGE, before);
			n(() => use(events, Boolean(next_cursor)));
			this.error.value = void 0;
		} catch (error) {
			this.error.value = error;
		}
	}
	stream() {
		const stop = keepStreaming({
			path: () => `/sessions/${this.id}/events?after=${this.cursor()}`,
			onOpen: () => this.dropUnfinished(),
			onItems: (events) => n(() => this.take(events))
		});
		return () => {
			stop();
			this.dropUnfinished();
		};
	}
	cursor() {
		return this.events.peek()?.at(-1)?.seq ?? 0;
	}
	dropUnfinished() {
		this.draft.value = null;
		this.outputs.value = {};
	}
	take(events) {
		const cursor = this.cursor();
		const news = events.filter(({ seq }) => !seq || seq > cursor);
		for (const event of news) this.track(event);
		const added = news.filter(({ seq }) => seq);
		if (added.length === 0) return;
		const all = lessLost([...this.events.peek() ?? [], ...added]);
		const isTooMany = this.isFollowed && all.length > MOST_FOLLOWED;
		this.events.value = isTooMany ? all.slice(-750) : all;
		if (isTooMany) this.hasOlder.value = true;
	}
	track(event) {
		const outputs = this.outputs.peek();
		switch (event.type) {
			case "text_delta":
			case "thinking_delta": {
				const last = this.draft.peek();
				const draft = last?.id === event.message_id ? last : {
					id: event.message_id,
					text: "",
					thinking: ""
				};
				const part = event.type === "text_delta" ? "text" : "thinking";
				this.draft.value = {
					...draft,
					[part]: (event.offset ? draft[part] : "") + event.text
				};
				break;
			}
			case "assistant_message":
			case "assistant_step":
			case "message_discarded":
				if (this.draft.peek()?.id === event.message_id) this.draft.value = null;
				break;
			case "tool_output": {
				const output = (outputs[event.tool_call_id] ?? "") + event.text;
				this.outputs.value = {
					...outputs,
					[event.tool_call_id]: output.slice(-65536)
				};
				break;
			}
			case "tool_result": {
				const { [event.tool_call_id]: ended, ...others } = outputs;
				if (ended !== void 0) this.outputs.value = others;
				break;
			}
			case "interaction_requested":
			case "interaction_resolved": learnInteraction(event.interaction);
		}
	}
};
function lessLost(events) {
	const resets = events.filter((event) => event.type === "reset");
	return events.filter((event) => !resets.some(({ to_seq, seq }) => (event.seq ?? 0) > to_seq && (event.seq ?? 0) < (seq ?? 0)));
}
var NEAR_END = 40;
var NEAR_START = 400;
function useScrolling(log, firstSeq) {
	const scroller = _(null);
	const [isAway, setAway] = s(false);
	const last = _({
		top: 0,
		fromEnd: 0
	}).current;
	const toEnd = () => {
		log.isFollowed = true;
		scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
	};
	d(() => {
		const box = scroller.current;
		if (!box?.firstElementChild) return;
		const measure = () => {
			const isAtEnd = box.scrollHeight - box.scrollTop - box.clientHeight < NEAR_END;
			if (isAtEnd || box.scrollTop < last.top) log.isFollowed = isAtEnd;
			last.top = box.scrollTop;
			last.fromEnd = box.scrollHeight - box.scrollTop;
			setAway(!log.isFollowed);
		};
		const onScroll = () => {
			measure();
			if (box.scrollTop < NEAR_START && !log.isFollowed) log.loadOlder();
		};
		const onClick = ({ target }) => {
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
		box.addEventListener("scroll", onScroll, {
			passive: true,
			signal
		});
		box.addEventListener("click", onClick, { signal });
		return () => {
			observer.disconnect();
			ended.abort();
		};
	}, [log, last]);
	d(() => {
		const box = scroller.current;
		if (box && !log.isFollowed) box.scrollTop = box.scrollHeight - last.fromEnd;
	}, [firstSeq]);
	return {
		scroller,
		isAway,
		toEnd
	};
}
var ICONS = {
	pending: Circle,
	in_progress: CircleDot,
	completed: CircleCheck
};
function Todos({ todos }) {
	const left = todos.filter(({ status }) => status !== "completed");
	const inHand = left.find(({ status }) => status === "in_progress") ?? left[0];
	if (!inHand) return null;
	return a("div", {
		class: "todos",
		children: a(Folded, {
			icon: ListTodo,
			name: `${todos.length - left.length} of ${todos.length} done`,
			subject: message(inHand.content),
			children: () => a("ul", { children: todos.map(({ content, status }, index) => a("li", {
				class: status,
				children: [
					a(Icon, { of: ICONS[status] ?? Circle }),
					a("span", {
						class: "for-readers",
						children: [status.replace("_", " "), ": "]
					}),
					a("span", { children: message(content) })
				]
			}, index)) })
		})
	});
}
function Transcript({ session }) {
	const id = session.session_id;
	const log = A(() => new SessionLog(id), [id]);
	y$1(() => log.follow(), [log]);
	const { entries, todos, unread, open } = log.story.value;
	const { scroller, isAway, toEnd } = useScrolling(log, entries[0]?.seq);
	const requests = pending.value.filter((request) => request.session_id === id || open.includes(request.interaction_id));
	const isLoaded = log.events.value !== null;
	const isBlank = isLoaded && !log.hasOlder.value && !log.events.value?.some(({ turn_id }) => turn_id);
	return a($, { children: [a("section", {
		class: "scroller",
		ref: scroller,
		tabIndex: 0,
		"aria-label": "Transcript",
		children: a("div", {
			class: "column transcript",
			children: [
				a(Failure, { error: log.error.value }),
				!isLoaded && !log.error.value && a(Loading, {}),
				log.hasOlder.value && a(Button, {
					look: "quiet",
					onClick: log.loadOlder,
					children: "Show earlier"
				}),
				entries.map((entry) => a("div", {
					class: `entry entry-${entry.kind} ${entry.isUndone ? "undone" : ""}`,
					children: a(EntryView, {
						entry,
						log
					})
				}, entry.seq)),
				isBlank && a(Empty, {
					icon: MessageSquare,
					title: "Nothing has been said yet"
				}),
				a(Live, {
					log,
					session
				}),
				isLoaded && requests.map((request, index) => a(Card, {
					interaction: request,
					within: id,
					isSelected: index === 0
				}, request.interaction_id)),
				unread.map(({ key, ...prompt }) => a(Unread, {
					sessionId: id,
					...prompt
				}, key))
			]
		})
	}), a("div", {
		class: "dock",
		children: [
			isAway && a("div", {
				class: "to-end",
				children: a(Button, {
					icon: ArrowDown,
					label: "Go to the end",
					onClick: toEnd
				})
			}),
			a(Todos, { todos }),
			a(Composer, {
				session,
				onSent: toEnd
			})
		]
	})] });
}
function Live({ log, session }) {
	const draft = log.draft.value;
	if (session.waiting_message) return a(Notice, {
		tone: "warn",
		children: message(sentence(session.waiting_message))
	});
	return a($, { children: [
		draft?.thinking && a(Thinking, { text: draft.thinking }),
		draft?.text && a(Markdown, { text: draft.text }),
		session.status === "running" && session.pending === 0 && a("p", {
			class: "working",
			role: "status",
			children: [a(Spinner, {}), " Working"]
		})
	] });
}
function Unread({ sessionId, text, turnId }) {
	const { error, run } = useAction();
	const withdraw = () => run(() => api.POST("/sessions/{id}/cancel", {
		...at(sessionId),
		body: { turn_id: turnId }
	}));
	return a("div", {
		class: "said unread",
		children: [
			a("div", {
				class: "unread-head",
				children: [turnId ? "Queued" : "It reads this at its next step", turnId && mayWork.value && a(Button, {
					look: "quiet",
					icon: X,
					label: "Withdraw",
					onClick: withdraw
				})]
			}),
			a("p", {
				class: "verbatim",
				children: prose(text)
			}),
			a(Failure, { error })
		]
	});
}
function SessionPage({ id, view }) {
	const { session, error } = useSession(id);
	const [transcript, changes] = [`#/sessions/${id}`, `#/sessions/${id}/changes`];
	const isChanges = view === "changes";
	useKeys({
		t: () => go(transcript),
		c: () => go(changes)
	});
	if (!session) return a(Page, {
		title: "Session",
		children: error ? a(Failure, { error }) : a(Loading, {})
	});
	const { parent_id } = session;
	return a($, { children: [a("header", {
		class: "bar session-bar",
		children: [a("div", {
			class: "bar-row",
			children: [
				a("a", {
					class: parent_id ? "button quiet square" : "button quiet square phone-only",
					href: parent_id ? `#/sessions/${parent_id}` : "#/sessions",
					"aria-label": parent_id ? "Back to its parent" : "Back to the sessions",
					children: a(Icon, { of: ChevronLeft })
				}),
				a("div", {
					class: "session-names",
					children: [a("h1", { children: prose(titleOf(session)) }), a(Facts, { session })]
				}),
				a(TabTitle, { text: titleOf(session) }),
				a(Button, {
					look: "quiet",
					icon: Ellipsis,
					label: "More",
					onClick: () => openDialog(a(SessionMenu, { id }))
				})
			]
		}), a(Tabs, {
			label: "Session",
			current: isChanges ? changes : transcript,
			links: [[transcript, "Transcript"], [changes, "Changes"]]
		})]
	}), isChanges ? a(Changes, { session }) : a(Transcript, { session })] });
}
function Facts({ session }) {
	const { branch, usage, context, sandbox, isolation } = session;
	const used = context && `${Math.min(100, Math.round(100 * context.used_tokens / context.window_tokens))}%`;
	return a("p", {
		class: "facts",
		children: [
			a("span", { children: [a(StatusMark, { session }), a("span", {
				"aria-hidden": "true",
				children: statusOf(session).words
			})] }),
			sandbox === "none" && isolation !== "container" && a("span", {
				class: "warn",
				children: "No sandbox"
			}),
			a("span", {
				class: "gives-way",
				children: [
					a(Icon, { of: Folder$1 }),
					" ",
					a("span", { children: prose(projectOf(session)) })
				]
			}),
			branch && a("span", {
				class: "gives-way desk-only",
				children: [
					a(Icon, { of: GitBranch }),
					" ",
					a("span", { children: prose(branch) })
				]
			}),
			Boolean(usage.cost_usd) && a("span", {
				class: "desk-only",
				children: dollars(usage.cost_usd ?? 0)
			}),
			used && a("span", {
				title: "How full the model’s context is",
				children: [
					a("span", {
						class: "context",
						role: "img",
						"aria-label": "Context used:",
						style: { "--used": used }
					}),
					" ",
					used
				]
			})
		]
	});
}
var theme = stored("theme", "system");
function applyLook() {
	x(() => {
		Object.assign(document.documentElement.dataset, {
			theme: theme.value,
			shortcuts: hasShortcuts.value
		});
		for (const [index, meta] of document.querySelectorAll("meta[name=theme-color]").entries()) {
			const scheme = index === 0 ? "light" : "dark";
			meta.media = {
				system: `(prefers-color-scheme: ${scheme})`,
				light: "not all",
				dark: "not all",
				[scheme]: "all"
			}[theme.value];
		}
	});
}
var GROUPS = {
	"A request": [
		["A", "Approve, or send the answer"],
		["R", "Reject"],
		["E", "Edit, then approve"],
		["D", "Don’t ask again: then S for the session, or W for always"],
		["1…9", "Pick an option"],
		["J K", "Next, previous"],
		["O", "Open its session"]
	],
	"A session": [
		["P", "Write a prompt"],
		["Enter", "Send, or queue"],
		["Ctrl Enter", "Steer the running turn"],
		["T C", "Transcript, changes"]
	],
	Anywhere: [
		["Ctrl K", "Jump to a session or a page"],
		["I L N", "Inbox, list of sessions, new session"],
		["?", "This list"]
	]
};
function Shortcuts() {
	return a(Dialog, {
		title: "Keyboard shortcuts",
		children: a("div", {
			class: "stack",
			children: Object.entries(GROUPS).map(([name, shortcuts]) => a("section", { children: [a("h3", {
				class: "label",
				children: name
			}), a("dl", {
				class: "shortcuts",
				children: shortcuts.map(([keys, does]) => a("div", { children: [a("dt", { children: does }), a("dd", { children: keys.split(" ").map((key) => a("kbd", {
					class: "key",
					children: key
				}, key)) })] }, keys))
			})] }, name))
		})
	});
}
var THEMES = [
	["system", "System"],
	["light", "Light"],
	["dark", "Dark"]
];
function Settings() {
	const version = useResource("version", () => body(api.GET("/healthz"))).value?.version;
	const me = caller.value;
	return a(Page, {
		title: "Settings",
		children: [
			a("ul", {
				class: "rows",
				children: [
					a(Notifications, {}),
					a(Setting, {
						name: "Appearance",
						children: a(Segments, {
							label: "Appearance",
							bind: theme,
							options: THEMES
						})
					}),
					a("li", {
						class: "row setting desk-only",
						children: [a("div", {
							class: "row-main",
							children: a(Checkbox, {
								label: "Single-key shortcuts",
								hint: "Such as A to approve.",
								bind: hasShortcuts
							})
						}), a(Button, {
							onClick: () => openDialog(a(Shortcuts, {})),
							children: "Show them"
						})]
					})
				]
			}),
			a("ul", {
				class: "rows",
				children: [mayWork.value && a(Setting, {
					name: "Other devices",
					hint: "Sign a phone in with a QR code.",
					children: a(Button, {
						onClick: () => openDialog(a(PairDialog, {})),
						children: "Pair a device"
					})
				}), a(Setting, {
					name: "This browser",
					hint: me ? `Signed in as ${spelled(ownerName(me.owner))}, with the role ${me.role}.` : "",
					children: a(Button, {
						onClick: signOut,
						children: "Sign out"
					})
				})]
			}),
			a("p", {
				class: "hint",
				children: [
					"Sayso ",
					version,
					" · ",
					a("a", {
						href: "./licenses.txt",
						children: "Licences"
					})
				]
			})
		]
	});
}
function Setting({ name, hint, error, children }) {
	return a("li", { children: [a("div", {
		class: "row setting",
		children: [a("span", {
			class: "row-main",
			children: [a("span", {
				class: "row-title",
				children: name
			}), a("span", {
				class: "hint",
				children: hint
			})]
		}), children]
	}), error && a("div", {
		class: "row-content",
		children: a(Failure, { error })
	})] });
}
function Notifications() {
	const obstacle = pushObstacle();
	const { value: isOn, reload } = useResource(obstacle ? null : "push", isPushOn);
	const { isBusy, error, run } = useAction();
	const [isTested, setTested] = s(false);
	const does = (work) => () => run(() => work().then(reload));
	return a(Setting, {
		name: "Notifications",
		hint: obstacle ?? `${isOn ? "On. This device is told" : "Be told"} when a request waits or a turn ends.`,
		error,
		children: [isOn && a(Button, {
			look: "quiet",
			isOff: isBusy,
			onClick: does(() => testPush().then(() => setTested(true))),
			children: isTested ? "Sent" : "Send a test"
		}), !obstacle && a(Button, {
			look: isOn ? void 0 : "primary",
			isOff: isBusy,
			onClick: does(isOn ? turnPushOff : turnPushOn),
			children: isOn ? "Turn off" : "Turn on"
		})]
	});
}
function SignIn() {
	const text = useSignal("");
	const { isBusy, error, run } = useAction();
	const submit = (event) => {
		event.preventDefault();
		pairing.value = "none";
		run(() => signIn(text.value.trim()));
	};
	return a("main", {
		class: "sign-in",
		children: [a(TabTitle, { text: "Sign in" }), a("form", {
			class: "stack",
			onSubmit: submit,
			children: [
				a(Logo, {}),
				a("h1", { children: "Sign in to Sayso" }),
				a("dl", {
					class: "ways",
					children: [
						a("dt", { children: a("code", { children: "sayso open" }) }),
						a("dd", { children: "signs in a browser on the same machine." }),
						a("dt", { children: a("code", { children: "sayso pair" }) }),
						a("dd", { children: "shows a code to scan or type on any other." })
					]
				}),
				a(TextField, {
					label: "Pairing code or token",
					placeholder: "XXXX-XXXX-XXXX",
					bind: text,
					isCode: true,
					isRequired: true
				}),
				a(Failure, { error: error ?? (pairing.value instanceof Error ? pairing.value : void 0) }),
				a(Button, {
					type: "submit",
					look: "primary",
					isOff: isBusy,
					children: "Sign in"
				})
			]
		})]
	});
}
var link = y("connecting");
var refusal = y(null);
function followFeed() {
	const channel = new BroadcastChannel(`${NAMESPACE}feed`);
	const restarts = y(0);
	let heardAt = Date.now();
	const hear = (news) => {
		heardAt = Date.now();
		n(() => take(news));
	};
	const share = (news) => {
		channel.postMessage(news);
		hear(news);
	};
	channel.onmessage = ({ data }) => feedLease.isHeld.peek() || hear(data);
	const takeOver = () => n(() => {
		heardAt = Date.now();
		feedLease.claim();
		restarts.value = restarts.peek() + 1;
	});
	if (!isVisible.peek()) takeOver();
	const stops = [
		x(() => void (isVisible.value && takeOver())),
		x(() => void (needsSnapshot.value && feedLease.isHeld.peek() && takeOver())),
		x(() => {
			if (!feedLease.isHeld.value || restarts.value === 0) return;
			return f(() => keepStreaming({
				path: () => "/events",
				onItems: (items) => share({ items }),
				onBreak: (error) => share({ broken: error?.status ? error.message : null })
			}));
		})
	];
	const watchdog = setInterval(() => Date.now() - heardAt > 4e4 && takeOver(), 1e3);
	return () => {
		for (const stop of stops) stop();
		clearInterval(watchdog);
		feedLease.release();
		channel.close();
		forgetAll();
		link.value = "connecting";
	};
}
function take(news) {
	if ("broken" in news) {
		link.value = "offline";
		refusal.value = news.broken;
		return;
	}
	for (const item of news.items) {
		applyItem(item);
		if (item.type === "snapshot") link.value = "live";
	}
}
function App() {
	if (pairing.value === "busy") return a(Loading, {});
	return token.value ? a(SignedIn, {}, token.value) : a(SignIn, {});
}
function SignedIn() {
	y$1(followFeed, []);
	y$1(followInBadges, []);
	y$1(listenForJump, []);
	useResource("caller", async () => caller.value = await body(api.GET("/whoami")));
	useKeys({
		i: () => go("#/inbox"),
		l: () => go("#/sessions"),
		n: () => go("#/new"),
		"?": () => openDialog(a(Shortcuts, {}))
	});
	return a("div", {
		class: "shell",
		children: [
			a(Navigation, {}),
			a("main", { children: [a(Offline, {}), a(Guarded, {}, route.value.slice(0, 2).join("/"))] }),
			a(DialogHost, {}),
			a("p", {
				class: "for-readers",
				role: "status",
				children: [counted(pendingCount.value, "request"), " waiting"]
			})
		]
	});
}
function Guarded() {
	const [error] = b();
	if (!error) return a(Routed, {});
	return a(Page, {
		title: "This page could not be shown",
		children: a(Failure, { error })
	});
}
function Routed() {
	const [page, id, view] = route.value;
	switch (page || "inbox") {
		case "inbox": return a(Inbox, {});
		case "interactions": return a(Inbox, { first: id || void 0 });
		case "sessions": return id ? a(SessionPage, {
			id,
			view
		}) : a(Sessions, {});
		case "new": return a(NewSession, {});
		case "oversight": return a(Oversight, { part: id });
		case "settings": return a(Settings, {});
		default: return a(Page, {
			title: "Not found",
			children: a(Empty, {
				icon: Compass,
				title: "There is no such page"
			})
		});
	}
}
function Offline() {
	if (link.value !== "offline") return null;
	return a("p", {
		class: "offline",
		role: "alert",
		children: [a(Icon, { of: WifiOff }), a("span", { children: [
			a("strong", { children: "Offline." }),
			" ",
			refusal.value ? message(sentence(refusal.value)) : "What you see may be out of date.",
			" Reconnecting…"
		] })]
	});
}
applyLook();
pairFromLink();
addEventListener("hashchange", pairFromLink);
if ("serviceWorker" in navigator) {
	navigator.serviceWorker.register("./sw.js").catch(() => {});
	navigator.serviceWorker.onmessage = ({ data }) => go(data.route);
}
J(a(App, {}), document.body.appendChild(document.createElement("div")));
