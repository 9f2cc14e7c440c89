"""The Celery app. A message carries only a job's id: the job's row is the truth."""

import logging
import ssl
import time
import warnings
from typing import Literal

from celery import Celery
from kombu.transport.sqlalchemy import Transport
from sqlalchemy import NullPool, create_engine, text

Queue = Literal["gpu", "cpu"]
QUEUES: tuple[Queue, ...] = ("gpu", "cpu")
SQL = "sqla+"
TASK = "ecgdx.run_job"
QUIET_S = 5
# By default a sender waits for ever on a Redis that hangs, and retries for seconds on one that is down.
# Redis delivers a message again if its job outlasts the visibility timeout of an hour, which does no harm.
REDIS_OPTIONS = {"socket_timeout": 5, "socket_connect_timeout": 2, "socket_keepalive": True, "max_retries": 0}

# How soon an idle worker sees a message on SQLite. As a transport option it would reach `create_engine`.
Transport.polling_interval = 0.1

logger = logging.getLogger(__name__)


class Broker:
    def __init__(self, url: str) -> None:
        self.url = url
        self.celery = Celery("ecgdx", set_as_current=False, fixups=[])
        self.celery.backend_cls = "disabled"  # whatever CELERY_RESULT_BACKEND says
        self.celery.conf.update(
            # Another app's CELERY_BROKER_URL would override `broker_url`, but not these.
            broker_read_url=url,
            broker_write_url=url,
            # Left alone, Kombu accepts any certificate. The URL's own `ssl_` options replace this.
            broker_use_ssl=url.startswith("rediss:") and {"ssl_cert_reqs": ssl.CERT_REQUIRED},
            task_ignore_result=True,
            task_acks_late=True,
            task_publish_retry=False,
            worker_prefetch_multiplier=1,
            worker_enable_remote_control=False,
            worker_hijack_root_logger=False,
            broker_connection_max_retries=None,
            broker_channel_error_retry=True,
            worker_cancel_long_running_tasks_on_connection_loss=False,
        )
        self._quiet_until = 0.0
        if url.startswith(SQL):
            self._create_queues()
        else:
            self.celery.conf.broker_transport_options = REDIS_OPTIONS

    def _create_queues(self) -> None:
        """Now, or the API and its worker would race to create the transport's tables on first use."""
        with warnings.catch_warnings(), self.celery.connection() as connection:
            warnings.filterwarnings("ignore", "The ``noload`` loader")  # SQLAlchemy's, about Kombu's tables
            for queue in QUEUES:
                connection.default_channel.queue_declare(queue)

    def ring(self, job_id: str, queue: str) -> None:
        """Tell a worker about a job. If that fails the job is late, not lost: idle workers look for such."""
        if time.monotonic() < self._quiet_until:  # or each of a job's parts would wait for its own timeout
            return
        try:
            self.celery.send_task(TASK, args=[job_id], queue=queue)
        except Exception as error:
            self._quiet_until = time.monotonic() + QUIET_S
            logger.warning("Job %s could not be announced: %s", job_id, type(error).__name__)

    def prune(self) -> None:
        """The SQL transport only hides a message that it has delivered."""
        if self.url.startswith(SQL):
            with create_engine(self.url.removeprefix(SQL), poolclass=NullPool).begin() as connection:
                connection.execute(text("DELETE FROM kombu_message WHERE NOT visible"))

    def close(self) -> None:
        self.celery.close()
