"""Requests to one server: its key goes nowhere else, and a request is repeated only where that is safe."""

import random
import time
from collections.abc import Callable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx2
from pydantic import BaseModel

from ecgdx.client.errors import ApiError, Unreachable
from ml.errors import InputError

Json = dict[str, Any]
StrPath = str | PathLike[str]

_PAGE = 1000
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.2, 10
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout)


def route(template: str, *names: object) -> str:
    """A path under /v1, in which no name can stand for anything but itself."""
    return "/v1" + template.format(*(quote(str(name), safe="@").replace(".", "%2E") for name in names))


def given(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


class Connection:
    def __init__(self, url: str, key: str, timeout_s: float, retry_for_s: float) -> None:
        try:
            base = httpx2.URL(url)
        except httpx2.InvalidURL:
            base = httpx2.URL()
        if base.scheme not in ("http", "https") or not base.host or base.userinfo:
            raise InputError("bad_url", "Give the server's URL as http://host:port or https://host.")
        if not (key.isascii() and key.isprintable()):
            raise InputError("invalid_key", "The key holds characters that no key has. Copy it again.")
        self.url, self.retry_for_s = str(base).rstrip("/"), retry_for_s
        self._answered = False
        self.http = httpx2.Client(
            base_url=base,
            headers={"Authorization": f"Bearer {key}"},
            timeout=httpx2.Timeout(timeout_s, connect=10),
            follow_redirects=False,
            trust_env=base.scheme == "https",  # a proxy could read the key of a plain request
        )

    def send(self, method: str, path: str, repeatable: bool = False, **request: Any) -> httpx2.Response:
        """`repeatable` says that doing it twice does no harm, as is so of any GET."""
        return self._repeat(lambda: self.http.request(method, path, **request), repeatable or method == "GET")

    def get(self, path: str, **params: Any) -> Any:
        return self.send("GET", path, params=given(**params)).json()

    def ask(self, path: str, **fields: Any) -> Any:
        """A POST that changes nothing."""
        return self.send("POST", path, True, json=given(**fields)).json()

    def change[A: BaseModel](self, answer: type[A], method: str, path: str, **fields: Any) -> A:
        return answer.model_validate(self.send(method, path, json=given(**fields) or None).json())

    def items[A: BaseModel](self, answer: type[A], path: str, **params: Any) -> Iterator[A]:
        """A whole list, fetched a page at a time. The caller may delete its items as they come."""
        offset = total = 0
        while True:
            page = self.get(path, limit=_PAGE, offset=offset, **params)
            gone, total = min(total - page["total"], offset), page["total"]
            if gone > 0:  # The rest have moved up, so this page starts too late.
                offset -= gone
                continue
            yield from map(answer.model_validate, page["items"])
            offset += _PAGE
            if offset >= total:
                return

    def download(self, path: str, to: StrPath, **params: Any) -> Path:
        """The file appears only once it is whole."""
        partial = Path(f"{to}.partial")

        def attempt() -> httpx2.Response:
            with self.http.stream("GET", path, params=given(**params)) as response:
                if response.is_success:
                    with partial.open("wb") as file:
                        file.writelines(response.iter_bytes())
                else:
                    response.read()
            return response

        try:
            self._repeat(attempt, repeatable=True)
            return partial.replace(to)
        except OSError as error:
            raise InputError("unwritable_file", f"{to} cannot be written: {error.strerror}.") from None
        finally:
            if partial.is_file():
                partial.unlink()

    def _repeat(self, attempt: Callable[[], httpx2.Response], repeatable: bool) -> httpx2.Response:
        deadline, pause_s = None, _FIRST_PAUSE_S
        while True:
            failure: InputError
            try:
                response = attempt()
            except httpx2.TransportError as error:
                never_sent, asked_s = isinstance(error, _NEVER_SENT), 0.0
                # A server that has answered may be restarting. One that never has is likely the wrong one.
                again = self._answered if never_sent else repeatable
                advice = "" if never_sent or repeatable else " It may have done what was asked: check first."
                cause = str(error).rstrip(".") or type(error).__name__
                failure = Unreachable("unreachable", f"No answer came from {self.url}: {cause}.{advice}")
            else:
                self._answered = True
                if response.is_success:
                    return response
                failure, header = _refusal(response), response.headers.get("retry-after", "")
                again = _was_not_begun(failure) or (repeatable and failure.status in (502, 503, 504))
                asked_s = float(header) if header.isdecimal() else 0
            deadline = deadline or time.monotonic() + self.retry_for_s
            wait_s = max(asked_s, pause_s) * random.uniform(1, 1.25)  # or refused clients would return as one
            if not again or time.monotonic() + wait_s > deadline:
                raise failure
            time.sleep(wait_s)
            pause_s = min(2 * pause_s, _LONGEST_PAUSE_S)


def _was_not_begun(error: ApiError) -> bool:
    return error.status in (408, 429) or error.code == "overloaded"


def _refusal(response: httpx2.Response) -> ApiError:
    if response.headers.get("content-type") == "application/problem+json":
        problem = response.json()
        details = {
            name: problem[name] for name in problem.keys() - {"type", "title", "status", "code", "detail"}
        }
        error = ApiError(problem["code"], problem["detail"], details)
    elif response.is_redirect:
        error = ApiError(
            "redirected",
            f"The server redirects to {response.headers.get('location')}. The key is not sent on: "
            "if that address is right, use it as the URL.",
        )
    else:
        error = ApiError("http_error", f"The answer {response.status_code} is not from ecgdx. Check the URL.")
    error.status = response.status_code
    return error
