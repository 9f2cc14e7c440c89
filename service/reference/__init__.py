"""The API's own reference: the OpenAPI document, and the /docs page that shows it."""

import json
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.openapi.docs import get_swagger_ui_html

from service.problems import Problem
from service.reference.errors import error_responses
from service.reference.examples import FILE, add_example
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
    """Add the key and the examples, and put problem documents in the place of FastAPI's own form of error."""
    components = document["components"]
    components["securitySchemes"] = {SECURITY_SCHEME: {"type": "http", "scheme": "bearer"}}
    components["schemas"]["Problem"] = Problem.model_json_schema()
    del components["schemas"]["HTTPValidationError"], components["schemas"]["ValidationError"]
    examples = json.loads(FILE.read_bytes())
    components["schemas"]["Problem"]["examples"] = [examples["problem"]]
    for path, operations in document["paths"].items():
        for name, operation in operations.items():
            method = name.upper()
            operation["responses"].pop("422", None)
            operation["responses"] |= error_responses(method, path, operation)
            if roles := operation.get("x-roles"):
                operation["description"] = (
                    f"{operation.get('description', '')}\n\nRoles: {', '.join(roles)}.".strip()
                )
            if example := examples.get(f"{method} {path}"):
                add_example(method, operation, example)
    return document
