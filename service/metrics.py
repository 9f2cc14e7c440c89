"""Prometheus metrics. Requests are this process's own, and jobs are the whole install's."""

from collections.abc import Iterator
from contextlib import suppress

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy import func, select
from sqlalchemy.exc import OperationalError

from service.backend import Backend
from service.broker import QUEUES
from service.database import now
from service.jobs.tables import Job
from service.jobs.workers import live_workers
from service.limits import Admission

BUCKETS_S = (0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


class Metrics:
    def __init__(self, backend: Backend, admission: Admission) -> None:
        registry = self.registry = CollectorRegistry()
        self._requests = Counter(
            "ecgdx_requests",
            "Answers, with the code of each problem.",
            ("method", "route", "status", "code"),
            registry=registry,
        )
        self._durations = Histogram(
            "ecgdx_request_duration_seconds",
            "From a request's headers to the end of its answer.",
            ("method", "route"),
            buckets=BUCKETS_S,
            registry=registry,
        )
        in_flight = Gauge("ecgdx_requests_in_flight", "Admitted and not yet answered.", registry=registry)
        in_flight.set_function(lambda: admission.in_flight)
        ProcessCollector(registry=registry)
        registry.register(_Jobs(backend))

    def count(self, method: str, route: str, status: int, code: str, duration_s: float) -> None:
        self._requests.labels(method, route, status, code).inc()
        self._durations.labels(method, route).observe(duration_s)


class _Jobs(Collector):
    def __init__(self, backend: Backend) -> None:
        self.backend = backend

    def collect(self) -> Iterator[Metric]:
        jobs = GaugeMetricFamily("ecgdx_jobs", "Jobs.", labels=("queue", "status"))
        waits = GaugeMetricFamily(
            "ecgdx_oldest_queued_job_seconds", "Since it was submitted.", labels=("queue",)
        )
        workers = GaugeMetricFamily("ecgdx_workers", "Live workers that take its jobs.", labels=("queue",))
        groups = select(Job.queue, Job.status, func.count(), func.min(Job.created_at))
        up = False
        with suppress(OperationalError), self.backend.database.read() as session:
            for queue, status, count, oldest in session.execute(groups.group_by(Job.queue, Job.status)):
                jobs.add_metric((queue, status), count)
                if status == "queued":
                    waits.add_metric((queue,), (now() - oldest).total_seconds())
            live = session.scalars(live_workers()).all()
            for queue in QUEUES:
                workers.add_metric((queue,), sum(queue in worker.queues for worker in live))
            up = True
        yield from (
            jobs,
            waits,
            workers,
            GaugeMetricFamily("ecgdx_database_up", "Whether it could be read.", up),
        )
