"""Where the broker would connect, and how. Nothing here opens a connection."""

import ssl

import pytest

from service.broker import Broker


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("redis://redis.invalid/0", None),
        ("rediss://redis.invalid/0", ssl.CERT_REQUIRED),
        ("rediss://redis.invalid/0?ssl_cert_reqs=none", ssl.CERT_NONE),
    ],
)
def test_a_certificate_is_checked_unless_the_url_says_otherwise(url, expected):
    assert (Broker(url).celery.connection().ssl or {}).get("ssl_cert_reqs") == expected


def test_the_variables_of_another_celery_app_do_not_count(monkeypatch):
    monkeypatch.setenv("CELERY_BROKER_URL", "memory://")
    monkeypatch.setenv("CELERY_RESULT_BACKEND", "cache+memory://")
    celery = Broker("redis://ours.invalid/0").celery
    assert celery.connection_for_read().hostname == celery.connection_for_write().hostname == "ours.invalid"
    assert type(celery.backend).__name__ == "DisabledBackend"
