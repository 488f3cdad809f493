import subprocess

import pytest
from hypothesis import HealthCheck, settings

from tests.support.needs import program, shared
from tests.support.servers import MariaDB, Postgres, Redis

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def mariadb():
    with MariaDB() as server:
        yield server


@pytest.fixture
def redis_server():
    with Redis() as server:
        yield server


@pytest.fixture(scope="session")
def sakila_sqlite():
    return f"sqlite:///{shared('samples/sakila/sakila.sqlite')}"


@pytest.fixture(scope="session")
def sakila_postgres(postgres):
    files = [f"--file={shared(f'samples/sakila/sakila_postgres_{part}.sql')}" for part in ("schema", "data")]
    url = postgres.new_database()
    subprocess.run([program("psql", "postgresql"), "--quiet", *files, url], check=True, capture_output=True)
    return url
