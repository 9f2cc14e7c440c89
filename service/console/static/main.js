// The pages, who may see each, and the frame around them.

import { get, remove, session } from "./lib/api.js";
import { fill, h } from "./lib/dom.js";
import { attempt, button } from "./lib/parts.js";
import { allowed, start, stop } from "./lib/router.js";
import { keysPage } from "./pages/admin/keys.js";
import { trailPage } from "./pages/admin/trail.js";
import { auditPage } from "./pages/datasets/audit.js";
import { datasetPage } from "./pages/datasets/dataset.js";
import { datasetsPage } from "./pages/datasets/list.js";
import { diagnosePage } from "./pages/diagnose/diagnose.js";
import { jobPage } from "./pages/jobs/job.js";
import { jobsPage } from "./pages/jobs/list.js";
import { newJobPage } from "./pages/jobs/new.js";
import { comparisonPage } from "./pages/models/comparison.js";
import { modelsPage } from "./pages/models/list.js";
import { modelPage } from "./pages/models/model.js";
import { rulesPage } from "./pages/rules/rules.js";
import { signInPage } from "./pages/sign-in.js";

// The roles only spare a user the refusal. The API checks every call.
const PAGES = [
  { pattern: "/diagnose", menu: "Diagnose", roles: ["diagnose"], draw: diagnosePage },
  { pattern: "/rules", menu: "Rules", draw: rulesPage },
  { pattern: "/rules/*", draw: rulesPage },
  { pattern: "/datasets", menu: "Datasets", roles: ["train", "rules"], draw: datasetsPage },
  { pattern: "/datasets/*", roles: ["train", "rules"], draw: datasetPage },
  { pattern: "/audits/*", under: "/datasets", roles: ["train"], draw: auditPage },
  { pattern: "/jobs", menu: "Jobs", roles: ["train"], draw: jobsPage },
  { pattern: "/jobs/new", roles: ["train"], draw: newJobPage },
  { pattern: "/jobs/*", roles: ["train"], draw: jobPage },
  { pattern: "/models", menu: "Models", draw: modelsPage },
  { pattern: "/models/*", draw: modelPage },
  { pattern: "/models/*/beside/*", draw: comparisonPage },
  { pattern: "/keys", menu: "Keys", roles: ["admin"], draw: keysPage },
  { pattern: "/trail", menu: "Audit trail", roles: ["admin"], draw: trailPage },
];

const [main, nav, account, skip] = ["main", "nav", "#account", "#skip"].map((place) => document.querySelector(place));

function enter(opened) {
  Object.assign(session, opened);
  const menu = PAGES.filter((page) => page.menu && allowed(page));
  fill(
    nav,
    menu.map((page) => h("a", { href: `#${page.pattern}` }, page.menu)),
  );
  fill(
    account,
    h("span", { title: `Roles: ${session.roles.join(", ")}` }, session.name),
    button("Sign out", attempt(signOut)),
  );
  return start(PAGES);
}

function askForKey(problem) {
  Object.assign(session, { name: "", roles: [], csrf_token: "" });
  stop();
  fill(nav);
  fill(account);
  fill(main, signInPage(enter, problem));
  main.removeAttribute("aria-busy");
  main.querySelector("input").focus();
  document.title = "Sign in · ecgdx";
}

async function signOut() {
  await remove("/session");
  history.replaceState(null, "", location.pathname);
  askForKey();
  dispatchEvent(new Event("signed-out"));
}

skip.addEventListener("click", () => main.querySelector("h1").focus());
addEventListener("session-ended", (event) => askForKey(event.detail));
get("/session").then(enter, (problem) => askForKey(problem.code === "missing_key" ? null : problem));
