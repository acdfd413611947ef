"""What happens when the database's user may only read, as the one for notebooks does."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pymongo.errors import OperationFailure

from ..domain.errors import ServiceError

UNAUTHORISED = 13  # MongoDB's error code


class ReadOnlyError(ServiceError):
    """A write was refused, since the database's user may only read."""


def as_read_only(error: Exception) -> ReadOnlyError | None:
    if not isinstance(error, OperationFailure) or error.code != UNAUTHORISED:
        return None
    return ReadOnlyError(
        "This writes to MongoDB, and the user in FLOCKMAP_MONGO_URI may only read. Use one that may write or, with "
        "compose, `docker compose run --rm cli`. In Python, `detect(topic.graph())` analyses without storing."
    )


@contextmanager
def writing() -> Iterator[None]:
    """Explain a refused write. It also serves as a decorator."""
    try:
        yield
    except OperationFailure as error:
        if refusal := as_read_only(error):
            raise refusal from None
        raise


@contextmanager
def if_writable() -> Iterator[None]:
    """Skip the rest of the block if the user may only read. For writes that only save work later."""
    with suppress(ReadOnlyError), writing():
        yield
