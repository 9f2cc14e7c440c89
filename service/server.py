"""`ecgdx serve`: the API, a sweeper and one worker, started and stopped together."""

import gc
import shlex
import signal
import socket
import tempfile
from contextlib import closing, nullcontext, suppress

import uvicorn
from threadpoolctl import threadpool_limits

from ml.errors import InputError
from service.app import create_app
from service.auth.operations import admin_key_ids, issue_key, issue_trial_key
from service.auth.schemas import NewKey
from service.backend import Backend
from service.jobs.sweeper import sweeping
from service.logs import log_to_stderr
from service.settings import Settings
from service.startup import prepare
from service.supervisor import supervised_worker
from service.warm_up import example_ecg, warm_up

SHUTDOWN_S = 10


def run_server(settings: Settings, host: str, port: int, with_worker: bool) -> None:
    log_to_stderr()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # The port comes first, so that a busy one changes nothing.
    # Closing the last connection folds SQLite's log, which still has deleted rows, into the database file.
    with suppress(KeyboardInterrupt), _bind(host, port) as listener, closing(Backend(settings)) as backend:
        prepare(backend)
        # Uploads wait in nameless temporary files, and the system's folder is no place for them.
        tempfile.tempdir = str(backend.cache_dir)
        with supervised_worker(settings) if with_worker else nullcontext(), sweeping(backend):
            app = create_app(backend)
            warm_up(app)
            threadpool_limits(1)  # requests run side by side, and BLAS threads would only spin
            # Its access log has paths and queries, which may hold what a caller should not have put there.
            config = uvicorn.Config(
                app,
                log_config=None,
                access_log=False,
                server_header=False,
                ws="none",
                timeout_lame_duck=settings.drain_s,
                timeout_graceful_shutdown=SHUTDOWN_S,
            )
            config.load()
            gc.freeze()  # or a full collection would walk every imported object during a request
            print(_welcome(backend, _url(listener)), flush=True)
            server = uvicorn.Server(config)
            app.state.is_stopping = lambda: server.should_exit
            server.run([listener])


def _bind(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise InputError(
            "cannot_listen",
            f"Cannot listen on {host}, port {port}: {cause}. Choose another --port or --host.",
        ) from None


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _welcome(backend: Backend, url: str) -> str:
    lines = [
        f"ecgdx is serving at {url} (API reference: {url}/docs)",
        f"Data: {backend.settings.data_dir}",
        "",
    ]
    with backend.database.write() as session:
        if not (backend.settings.admin_key or admin_key_ids(session)):
            key = issue_key(session, NewKey(name="admin", roles=["admin"]), "ecgdx").key
            lines += [f"Admin key: {key}", "Save it: it is shown only this once.", "", "Try it:"]
        elif backend.settings.database_url:  # what such an install prints goes into a log that others read
            return "\n".join(lines)
        else:
            # The admin key is not known, or must stay out of the log.
            key = issue_trial_key(session)
            lines += ["Try it (this key can only diagnose, and expires in an hour):"]
    # curl reads a comma or a semicolon in an unquoted path as a separator.
    upload = shlex.quote(f'files=@"{example_ecg()}"')
    return "\n".join([*lines, f"curl -H 'Authorization: Bearer {key}' -F {upload} {url}/v1/diagnoses", ""])
