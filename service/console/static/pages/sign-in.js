import { Problem, request } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { field, form, input, submit } from "../lib/forms.js";
import { failure, heading, hint } from "../lib/parts.js";

const NOT_A_KEY = { detail: "This is not an API key: it has characters that no key has. Copy the key again." };

/** `problem` is why the last session ended, if one did. */
export function signInPage(enter, problem) {
  const ended = h("div", problem && failure(problem));
  async function signIn({ key = "" }) {
    fill(ended);
    if (/[^ -~]/.test(key)) throw new Problem(NOT_A_KEY);
    const headers = { Authorization: `Bearer ${key.replace(/^Bearer /i, "")}` };
    await enter((await request("POST", "/session", { headers })).body);
  }
  return h(
    "section.card.sign-in",
    heading("Sign in"),
    ended,
    form(
      signIn,
      field("API key", input("key", { type: "password", required: true, autocomplete: "current-password" })),
      submit("Sign in"),
    ),
    hint(h("code", "ecgdx serve"), " prints the admin key on its first run. An admin can make you a key of your own."),
  );
}
