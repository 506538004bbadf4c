var worker = self;
var scope = worker.registration.scope;
var FILES = [
	"./",
	"app.js",
	"vendor.js",
	"app.css",
	"icon.svg"
].map((file) => new URL(file, scope).href);
worker.addEventListener("install", (event) => {
	const stored = caches.open(scope).then((cache) => cache.addAll(FILES));
	event.waitUntil(stored.then(() => worker.skipWaiting()));
});
worker.addEventListener("activate", (event) => event.waitUntil(worker.clients.claim()));
worker.addEventListener("fetch", (event) => {
	const file = event.request.url.split("#")[0] ?? "";
	if (FILES.includes(file)) event.respondWith(freshOrKept(file, event));
});
async function freshOrKept(file, event) {
	const fresh = await fetch(event.request).catch(() => Response.error());
	const cache = await caches.open(scope);
	if (fresh.ok) event.waitUntil(cache.put(file, fresh.clone()));
	return (fresh.type === "error" || fresh.status >= 500) && await cache.match(file) || fresh;
}
worker.addEventListener("push", (event) => {
	if (!event.data) return;
	const { title, body, route, tag } = event.data.json();
	event.waitUntil(worker.registration.showNotification(title, {
		body,
		tag,
		data: route,
		icon: "icon-192.png"
	}));
});
worker.addEventListener("notificationclick", (event) => {
	event.notification.close();
	event.waitUntil(show(event.notification.data));
});
async function show(route) {
	const url = new URL(scope);
	url.hash = route;
	const [open] = await worker.clients.matchAll({ type: "window" });
	if (!open) return void await worker.clients.openWindow(url);
	open.postMessage({ route: url.hash });
	await open.focus();
}
