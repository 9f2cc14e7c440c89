from sqlalchemy import select

from ml.tasks import check_same_input, get_task
from service.defaults import set_defaults
from service.models.schemas import DefaultsView, ModelDetail, ModelView, NewDefaults
from service.models.tables import Defaults, ModelVersion
from service.routing import Author, TheBackend, allow, api_router
from service.schemas import Page, Paging
from service.versions import operations as versions
from service.versions.schemas import ActivationView, HeadView, Promotion

router = api_router("", "models")


@router.get("/models", openapi_extra=allow())
def list_models(backend: TheBackend, paging: Paging) -> Page[HeadView]:
    with backend.database.read() as session:
        return paging.page(session, versions.heads(ModelVersion), HeadView.model_validate)


@router.get("/models/{reference}", openapi_extra=allow())
def get_model(reference: str, backend: TheBackend) -> ModelDetail:
    """A version with its card: `mine@2`, or `mine` for the active one."""
    with backend.database.read() as session:
        return ModelDetail.model_validate(versions.resolve(session, ModelVersion, reference))


@router.get("/models/{name}/versions", openapi_extra=allow())
def list_model_versions(name: str, backend: TheBackend, paging: Paging) -> Page[ModelView]:
    """Newest first."""
    with backend.database.read() as session:
        return paging.page(session, versions.versions(session, ModelVersion, name), ModelView.model_validate)


@router.get("/models/{name}/history", openapi_extra=allow())
def list_model_activations(name: str, backend: TheBackend, paging: Paging) -> Page[ActivationView]:
    """Who made which version active, and when. Newest first."""
    with backend.database.read() as session:
        query = versions.history(session, ModelVersion, name)
        return paging.page(session, query, ActivationView.model_validate)


@router.put("/models/{name}/active", openapi_extra=allow("train"))
def promote_model(name: str, body: Promotion, backend: TheBackend, author: Author) -> ModelView:
    """Promote a version, or roll back to one. It applies from the next diagnosis."""
    with backend.database.write() as session:
        active = versions.resolve(session, ModelVersion, name)
        row = versions.activate(session, ModelVersion, name, body.version, author, body.note)
        check_same_input(row.reference, row.task, active.task)  # or every caller of this name would break
        return ModelView.model_validate(row)


@router.get("/defaults", openapi_extra=allow())
def list_defaults(backend: TheBackend, paging: Paging) -> Page[DefaultsView]:
    """For each task, the model and the rule set of a request that names none."""
    with backend.database.read() as session:
        return paging.page(session, select(Defaults).order_by(Defaults.task), DefaultsView.model_validate)


@router.put("/defaults/{task}", openapi_extra=allow("admin"))
def change_defaults(task: str, body: NewDefaults, backend: TheBackend, author: Author) -> DefaultsView:
    """A bare name follows its active version, and `name@3` stays there. A field left out is unchanged."""
    get_task(task)
    with backend.database.write() as session:
        return DefaultsView.model_validate(set_defaults(session, task, body.model, body.rule_set, author))
