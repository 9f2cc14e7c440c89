"""Probes for a load balancer, which need no key, and metrics for Prometheus, which need any."""

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from sqlalchemy import select

from service.errors import Unavailable
from service.routing import GuardedRoute, TheBackend, allow
from service.versions.tables import Head

router = APIRouter(tags=["health"])


@router.get("/health/live")
async def live() -> dict[str, str]:
    """200 for as long as the process can answer."""
    return {"status": "live"}


@router.get("/health/ready")
def ready(request: Request, backend: TheBackend) -> dict[str, str]:
    """503 while the database cannot be read, and once the process has been told to stop."""
    if request.app.state.is_stopping():
        raise Unavailable("stopping", "This process is stopping. Send requests to another.")
    with backend.database.read() as session:
        session.execute(select(Head.name).limit(1))
    return {"status": "ready"}


def metrics(request: Request) -> Response:
    """In Prometheus's text format."""
    return Response(generate_latest(request.app.state.metrics.registry), media_type=CONTENT_TYPE_LATEST)


router.add_api_route(
    "/metrics", metrics, response_class=Response, openapi_extra=allow(), route_class_override=GuardedRoute
)
