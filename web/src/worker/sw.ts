// The service worker: shows pushed notifications, and keeps the UI's files for when the daemon is out of reach.
// It never sees or stores a reply of the API.

const worker = self as unknown as ServiceWorkerGlobalScope;
const scope = worker.registration.scope;
const FILES = ["./", "app.js", "vendor.js", "app.css", "icon.svg"].map((file) => new URL(file, scope).href);

interface Push {
  title: string;
  body: string;
  route: string;
  tag: string;
}

worker.addEventListener("install", (event) => {
  const stored = caches.open(scope).then((cache) => cache.addAll(FILES));
  event.waitUntil(stored.then(() => worker.skipWaiting()));
});

worker.addEventListener("activate", (event) => event.waitUntil(worker.clients.claim()));

worker.addEventListener("fetch", (event) => {
  const file = event.request.url.split("#")[0] ?? "";
  if (FILES.includes(file)) event.respondWith(freshOrKept(file, event));
});

/** The network comes first, so that the UI is always the daemon's own version. */
async function freshOrKept(file: string, event: FetchEvent): Promise<Response> {
  const fresh = await fetch(event.request).catch(() => Response.error());
  const cache = await caches.open(scope);
  if (fresh.ok) event.waitUntil(cache.put(file, fresh.clone()));
  const isDown = fresh.type === "error" || fresh.status >= 500;
  return (isDown && (await cache.match(file))) || fresh;
}

worker.addEventListener("push", (event) => {
  if (!event.data) return;
  const { title, body, route, tag }: Push = event.data.json();
  event.waitUntil(worker.registration.showNotification(title, { body, tag, data: route, icon: "icon-192.png" }));
});

worker.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(show(event.notification.data));
});

async function show(route: string): Promise<void> {
  const url = new URL(scope);
  url.hash = route;
  const [open] = await worker.clients.matchAll({ type: "window" });
  if (!open) return void (await worker.clients.openWindow(url));
  open.postMessage({ route: url.hash });
  await open.focus();
}
