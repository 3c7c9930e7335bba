import pytest
from hypothesis import settings

from phonograde import Client
from tests.processes import RedisServer, Service

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def local():
    """A client of the services in this process."""
    return Client()


@pytest.fixture(scope="session")
def redis_server():
    with RedisServer() as server:
        yield server


@pytest.fixture(scope="session")
def server(redis_server):
    """`phonograde serve`, with all three services and Redis."""
    with Service("--redis-url", redis_server.url) as service:
        yield service


@pytest.fixture(scope="session")
def remote(server):
    with Client(server.address) as client:
        yield client
