"""The API's own reference: the OpenAPI document, and the /docs page that shows it."""

from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.openapi.docs import get_swagger_ui_html

from service.problems import MEDIA_TYPE, Problem
from service.routing import SECURITY_SCHEME

ASSETS = "/static-offline-docs"
POLICY = "default-src 'self' 'unsafe-inline'; img-src 'self' data:; frame-ancestors 'none'"


def add_reference(app: FastAPI) -> None:
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        return app.openapi_schema or _complete(generate())

    app.openapi = openapi  # type: ignore[method-assign]

    @app.get("/docs", include_in_schema=False)
    async def docs(request: Request) -> Response:
        root = request.scope.get("root_path", "")
        page = get_swagger_ui_html(
            openapi_url=f"{root}{app.openapi_url}",
            title="ecgdx API",
            swagger_js_url=f"{root}{ASSETS}/swagger-ui-bundle.js",
            swagger_css_url=f"{root}{ASSETS}/swagger-ui.css",
            swagger_favicon_url=f"{root}{ASSETS}/favicon.png",
            swagger_ui_parameters={"validatorUrl": None},  # the default is a public host
        )
        page.headers["Content-Security-Policy"] = POLICY
        return page


def _complete(document: dict[str, Any]) -> dict[str, Any]:
    """Add the key, and put problem documents in the place of FastAPI's own form of error."""
    components = document["components"]
    components["securitySchemes"] = {SECURITY_SCHEME: {"type": "http", "scheme": "bearer"}}
    components["schemas"]["Problem"] = Problem.model_json_schema()
    del components["schemas"]["HTTPValidationError"], components["schemas"]["ValidationError"]
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    for path in document["paths"].values():
        for operation in path.values():
            operation["responses"].pop("422", None)
            operation["responses"]["default"] = {"description": "A problem", "content": content}
            if roles := operation.get("x-roles"):
                operation["description"] = (
                    f"{operation.get('description', '')}\n\nRoles: {', '.join(roles)}.".strip()
                )
    return document
