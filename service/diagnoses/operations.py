from collections.abc import Mapping

from sqlalchemy.orm import Session

from ml.ecg.report import Format
from ml.errors import InputError
from ml.files import read_one
from ml.inference.diagnosis import diagnose, result_fields
from ml.tasks import Hints
from service.diagnoses.answers import Answer, write_answer
from service.diagnoses.catalog import Catalog
from service.diagnoses.schemas import DiagnosisFields
from service.diagnoses.tables import KeptDiagnosis
from service.errors import NotFound


def diagnose_files(
    catalog: Catalog,
    files: Mapping[str, bytes],
    fields: DiagnosisFields,
    author: str,
    format: Format | None = None,
) -> Answer:
    """The diagnosis as a report in this format, or else as JSON."""
    model, rules, rule_set = catalog.choose(fields.model, fields.rule_set)
    hints = Hints(fields.sampling_rate_hz, fields.unit, fields.age_years, fields.sex)
    try:
        sample = read_one(model.task, files, hints)
    except InputError as error:
        if error.code != "wrong_task" or fields.model:
            raise
        # With no model named, the kind of file says whose default is meant.
        try:
            model, rules, rule_set = catalog.choose(None, fields.rule_set, str(error.details["task"]))
        except InputError as missing:
            raise InputError(error.code, f"{error} {missing}", error.details) from None
        sample = read_one(model.task, files, hints)
    diagnosis = diagnose(sample, model, rules, rule_set, fields.reference)
    answer = write_answer(diagnosis, sample, model, format, fields)
    if fields.keep:
        with catalog.backend.database.write() as session:
            session.add(KeptDiagnosis(id=diagnosis.id, author=author, document=result_fields(diagnosis)))
    return answer


def get_kept(session: Session, id: str) -> KeptDiagnosis:
    kept = session.get(KeptDiagnosis, id)
    if kept is None:
        raise NotFound(
            "unknown_diagnosis", "No diagnosis is kept under this id. Only `keep=true` stores one."
        )
    return kept
