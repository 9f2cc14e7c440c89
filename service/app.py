"""The FastAPI app."""

from importlib.metadata import version

from anyio import CapacityLimiter
from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from service.audits.routes import router as audits
from service.auth.ring import KeyRing
from service.auth.routes import router as keys
from service.backend import Backend
from service.capabilities import router as capabilities
from service.console.files import router as console
from service.console.routes import router as sessions
from service.datasets.lookup import router as lookup
from service.datasets.routes import router as datasets
from service.datasets.traces import router as traces
from service.diagnoses.catalog import Catalog
from service.diagnoses.routes import router as diagnoses
from service.experiments.routes import router as experiments
from service.front import Front
from service.health import router as health
from service.jobs.routes import router as jobs
from service.jobs.routes import workers_router as workers
from service.limits import Admission
from service.metrics import Metrics
from service.models.curves import router as curves
from service.models.operating_points import router as operating_points
from service.models.routes import router as models
from service.models.transfer import router as bundles
from service.problems import answer_errors
from service.reference import add_reference
from service.rule_sets.exclusions import router as exclusions
from service.rule_sets.routes import router as rule_sets
from service.trail.routes import router as trail

ROUTERS = (
    diagnoses,
    datasets,
    lookup,
    traces,
    jobs,
    workers,
    experiments,
    audits,
    models,
    curves,
    bundles,
    operating_points,
    rule_sets,
    exclusions,
    keys,
    trail,
    capabilities,
    sessions,
    health,
    console,
)


def create_app(backend: Backend) -> FastAPI:
    app = FastAPIOffline(
        title="ecgdx",
        version=version("ecgdx"),
        description="A research and decision-support tool, not a certified medical device.",
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.backend = backend
    app.state.keys = KeyRing(backend)
    app.state.admission = Admission(backend.settings)
    app.state.metrics = Metrics(backend, app.state.admission)
    app.state.is_stopping = lambda: False
    app.state.catalog = Catalog(backend)
    # Threads of their own, so that a burst of diagnoses and the other calls cannot starve each other.
    # Two, so that one long strip blocks nobody. More would only fight over the interpreter's lock.
    app.state.diagnosing = CapacityLimiter(2)
    answer_errors(app)
    add_reference(app)
    for router in ROUTERS:
        app.include_router(router)
    # Outside even the layer that answers a crash, which `add_middleware` cannot do.
    build = app.build_middleware_stack
    app.build_middleware_stack = lambda: Front(build(), app.state.metrics)  # type: ignore[method-assign]
    return app
