// Starts the UI.

import { render } from "preact";
import { App } from "./app";
import { pairFromLink } from "./state/auth";
import { applyLook } from "./state/look";
import { go } from "./state/route";
import "./styles/index.css";

applyLook();
void pairFromLink();
addEventListener("hashchange", pairFromLink);

// Plain HTTP has no service worker, and all but push works without one.
if ("serviceWorker" in navigator) {
  navigator.serviceWorker.register("./sw.js").catch(() => {});
  navigator.serviceWorker.onmessage = ({ data }) => go(data.route);
}

render(<App />, document.body.appendChild(document.createElement("div")));
