// Choosing a recording and saying what its file does not.

import { all, formData, request } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { acceptDrops, picker } from "../../lib/files.js";
import { field, fields, form, input, number, select, submit, values } from "../../lib/forms.js";
import { attempt, button, disclosure, heading, slot } from "../../lib/parts.js";
import { modelField, ruleSetField, signalFields } from "../choices.js";
import { alarm, diagnosisView } from "./result.js";

export async function diagnosePage({ signal }) {
  const [models, ruleSets] = await Promise.all([all("/models"), all("/rule-sets")]);
  const result = slot();
  let files = [];
  /** The fields that went with the last recording, and have not been touched since. */
  let spent = new Set();

  const versions = h("div.fields.versions", { onchange: diagnose }, modelField(models), ruleSetField(ruleSets));
  const again = Object.assign(submit("Diagnose again", ""), { hidden: true });
  const patient = form(
    diagnose,
    fields(
      field("Age (years)", number("age_years", { min: 0, placeholder: "From the file" })),
      field(
        "Sex",
        select("sex", [
          ["", "From the file"],
          ["female", "Female"],
          ["male", "Male"],
        ]),
      ),
      signalFields(),
      field("Your reference", input("reference", { maxlength: 200 })),
      again,
    ),
  );

  patient.addEventListener("input", (event) => spent.delete(event.target.name));

  function take(chosen) {
    // What was said of the last recording must not be taken for the next patient's.
    for (const name of spent) patient.elements[name].value = "";
    files = chosen;
    zone.classList.add("compact");
    again.hidden = false;
    return diagnose();
  }

  function diagnose() {
    if (!files.length) return;
    if (!patient.checkValidity()) {
      more.open = true;
      return result.show(() => void patient.reportValidity());
    }
    spent = new Set(Object.keys(values(patient)));
    const sent = { files, ...values(versions), ...values(patient) };
    fill(result, h("p.working", "Diagnosing…"));
    return result.show(async () => {
      try {
        return diagnosisView(
          (await request("POST", "/diagnoses", { body: formData({ ...sent, trace: true }) })).body,
          sent,
        );
      } catch (problem) {
        if (problem.code === "no_organised_rhythm") return alarm("Check the patient", [problem.detail]);
        if (problem.code === "missing_file") spent.clear(); // the same recording will come again, whole
        if (/rate|unit/.test(problem.code)) more.open = true;
        throw problem;
      }
    });
  }

  async function tryExample() {
    const { body } = await request("GET", "/example", { type: "blob" });
    await take([new File([body], "example.dcm")]);
  }

  const zone = h(
    "div.drop",
    h(
      "div",
      h("strong", "Drop a recording here"),
      h(
        "p.hint",
        "DICOM, a recorder's XML, SCP-ECG, EDF, CSV, or a WFDB header with its signal file. Nothing is stored.",
      ),
    ),
    h(
      "div.actions",
      picker("Choose files", take, { class: "primary" }),
      button("Try the example", attempt(tryExample)),
    ),
  );
  const more = disclosure("Age, sex, sampling rate and unit", patient);
  return [heading("Diagnose"), h("section.card.intake", acceptDrops(zone, take, signal), versions, more), result];
}
