"""The compose file without an engine: each service's own command, as a process, on password-protected servers."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from pymongo import MongoClient
from pymongo.errors import OperationFailure
from redis import AuthenticationError, Redis

from flockmap.domain.errors import ServiceError
from flockmap.domain.settings import Settings
from flockmap.simulation.debate import simulate_debate
from flockmap.storage.server_builds import MONGODB_VERSION, VALKEY_VERSION, server_programs
from flockmap.study import open_topic
from tests.support.commands import wait_for
from tests.support.crawls import served
from tests.support.manual import examples

ROOT = Path(__file__).parents[2]
SECRETS = (
    "MONGO_ROOT_PASSWORD",
    "MONGO_PASSWORD",
    "MONGO_READER_PASSWORD",
    "REDIS_PASSWORD",
    "FLOCKMAP_WEB_TOKEN",
)
FILLED_IN = {name: f"{name.replace('_', '').lower()}0123456789abcdef" for name in SECRETS}


def filled(text, variables):
    return re.sub(r"\$\{(\w+)(?::-([^}]*)|:\?[^}]*)?\}", lambda m: variables.get(m[1]) or m[2] or "", text)


def services(text=None):
    # As compose does, parse first and fill in afterwards, so that a value stays text.
    parsed = yaml.safe_load(text or (ROOT / "docker-compose.yml").read_text())
    return json.loads(filled(json.dumps(parsed["services"]), FILLED_IN | os.environ))


def free_ports(count):
    held = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [str(each.getsockname()[1]) for each in held]
    for each in held:
        each.close()
    return ports


def test_the_services_are_private_pinned_and_restarted():
    defined = services()
    assert set(defined) == {"mongo", "redis", "agents", "worker", "web", "cli", "demo"}
    assert all(port.startswith("127.0.0.1:") for each in defined.values() for port in each.get("ports", ()))
    standing = [each for each in defined.values() if "profiles" not in each]
    assert all(each["restart"] == "unless-stopped" and each["healthcheck"]["test"] for each in standing)
    assert not {"ports", "container_name"} & set(defined["worker"]), "these would stop --scale"
    images = (defined["mongo"]["image"], defined["redis"]["image"])
    assert images == (f"mongo:{MONGODB_VERSION}", f"valkey/valkey:{VALKEY_VERSION}")
    assert "FLOCKMAP_X_BEARER_TOKEN" not in defined["demo"]["environment"]


@pytest.mark.skipif(not shutil.which("docker-compose"), reason="docker-compose is not on the PATH")
def test_compose_accepts_the_file_once_the_passwords_are_filled_in():
    command = ["docker-compose", "--env-file", ".env.example", "--profile", "*", "config", "--quiet"]
    blank = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert (blank.returncode != 0, "set it in .env" in blank.stderr) == (True, True)
    subprocess.run(command, cwd=ROOT, env=os.environ | FILLED_IN, check=True)


@pytest.fixture
def deployment(tmp_path):
    """Start compose's two servers. Return a function that gives the services, with hosts as loopback ports."""
    mongo, redis, web = free_ports(3)

    def on_loopback():
        text = (ROOT / "docker-compose.yml").read_text().replace("0.0.0.0", "127.0.0.1").replace("8750", web)
        return services(
            text.replace("mongo:27017", f"127.0.0.1:{mongo}").replace("redis:6379", f"127.0.0.1:{redis}")
        )

    programs, defined = server_programs(Settings().cache), on_loopback()
    (tmp_path / "data").mkdir()
    places = {
        "mongo": ["--bind_ip", "127.0.0.1", "--port", mongo, "--nounixsocket", "--dbpath", "data"],
        "redis": ["--bind", "127.0.0.1", "--port", redis],
    }
    processes = []
    for name, place in places.items():
        program, *arguments = defined[name]["command"]
        command = [programs / program, *arguments, *place]
        processes.append(subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL))
    try:
        create_users(int(mongo), defined["mongo"]["environment"])
        yield on_loopback, {"MONGO_PORT": mongo, "REDIS_PORT": redis}
    finally:
        for process in processes:
            process.terminate()
            process.wait()


def create_users(port, environment):
    """Do what the mongo image does on its first start, with the users of deploy/mongo-users.js."""
    root = (environment["MONGO_INITDB_ROOT_USERNAME"], environment["MONGO_INITDB_ROOT_PASSWORD"])
    with MongoClient("127.0.0.1", port) as first:
        first.admin.command("createUser", root[0], pwd=root[1], roles=["root"])
    script = (ROOT / "deploy/mongo-users.js").read_text()
    with MongoClient("127.0.0.1", port, username=root[0], password=root[1]) as client:
        for user, variable, roles in re.findall(
            r'user: "(\w+)", pwd: process.env.(\w+), roles: (\[.*\])', script
        ):
            client.flockmap.command("createUser", user, pwd=environment[variable], roles=json.loads(roles))


def is_healthy(service):
    _, program, *arguments = service["healthcheck"]["test"]
    command = [Path(sys.executable).with_name(program), *arguments]
    return (
        subprocess.run(command, env=os.environ | service["environment"], capture_output=True).returncode == 0
    )


def test_the_services_crawl_together_and_the_host_reads_the_result(deployment, cli, monkeypatch):
    on_loopback, ports = deployment
    debate = simulate_debate(users=200)
    with served(debate.world):
        defined = on_loopback()
        assert not is_healthy(defined["agents"])
        names = ("agents", "worker", "worker", "web")
        running = [cli.start(*defined[name]["command"], env=defined[name]["environment"]) for name in names]
        for name in set(names):
            wait_for(lambda name=name: is_healthy(defined[name]), seconds=240, every=1)
        env = defined["cli"]["environment"]
        keywords = [part for keyword in debate.keywords for part in ("-k", keyword)]
        detached = cli("crawl", "budget", *keywords, "--until-idle", "1s", "--detach", env=env)
        assert "The agents are crawling" in detached.stderr
        assert cli.json("resume", "budget", env=env)["accounts"] == 200
        queues = cli.json(*defined["cli"]["command"], env=env)["queues"]
        assert next(queue["workers"] for queue in queues if queue["name"] == "analysis") == 2
        for service in running:
            service.process.terminate()
        logs = "".join(service.finish().stderr for service in running)
    assert not [secret for secret in FILLED_IN.values() if secret in logs + detached.stderr]

    # As the page says: fill in the example, remove the two # signs, and start Python in that folder.
    example = (ROOT / ".env.example").read_text().replace("#FLOCKMAP", "FLOCKMAP")
    for name, value in (FILLED_IN | ports).items():
        example = re.sub(rf"^{name}=.*", f"{name}={value}", example, flags=re.MULTILINE)
    (cli.folder / ".env").write_text(example)
    (notebook,) = [
        each for each in examples((ROOT / "docs/deployment.md").read_text()) if isinstance(each, str)
    ]
    subprocess.run([sys.executable, "-c", notebook], cwd=cli.folder, check=True)
    monkeypatch.setitem(Settings.model_config, "env_file", cli.folder / ".env")
    with open_topic("budget") as topic:
        assert len(topic.members()) == topic.result().on.graph.n_nodes > 100
        assert topic.graph(relation="retweets").n_edges
        with pytest.raises(ServiceError, match="may only read"):
            topic.analyze("leiden")
        with pytest.raises(OperationFailure, match="not authorized"):
            topic.db.posts.delete_many({})
    cli("communities", "budget")
    assert "may only read" in cli("analyze", "budget", code=1).stderr
    with MongoClient("127.0.0.1", int(ports["MONGO_PORT"])) as stranger, pytest.raises(OperationFailure):
        stranger.flockmap.posts.find_one()
    with pytest.raises(AuthenticationError):
        Redis("127.0.0.1", int(ports["REDIS_PORT"])).ping()
