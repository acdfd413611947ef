"""What the tests of crawling X share."""

from datetime import timedelta

from flockmap.domain.clock import Clock
from flockmap.domain.settings import Settings
from flockmap.sources.platforms import open_source


def source():
    return open_source("x", Settings())


def ago(**period):
    return Clock().now() - timedelta(**period)


def asked(server, path):
    return [request for request in server.requests if request.path.endswith(path)]
