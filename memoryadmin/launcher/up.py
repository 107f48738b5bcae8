"""`up`: runs the services and the processes of one instance until it is told to stop."""

import os
import tempfile
from contextlib import ExitStack

from memoryadmin import storage_url
from memoryadmin.launcher import environment
from memoryadmin.launcher.console import say, step
from memoryadmin.launcher.embedded_postgres import EmbeddedPostgres
from memoryadmin.launcher.embedded_redis import EmbeddedRedis
from memoryadmin.launcher.environment import PUBLIC_URL, SECRET_KEY, SERVICE_URLS
from memoryadmin.launcher.errors import LaunchError, Stopped
from memoryadmin.launcher.home import Home
from memoryadmin.launcher.network import Address
from memoryadmin.launcher.paths import command_name, module_command
from memoryadmin.launcher.supervisor import Child, Supervisor
from memoryadmin.launcher.tether import Command

SHARED = (*SERVICE_URLS, SECRET_KEY, PUBLIC_URL, storage_url.VARIABLE)  # with other commands


def up(home: Home, address: Address, *, demo: bool) -> None:
    home.create()
    with ExitStack() as stack:
        if not stack.enter_context(home.instance_lock()).try_acquire():
            raise _already_running(home)
        data_lock = stack.enter_context(home.data_lock())
        data_lock.acquire(notice=f"Waiting for another process to finish with {home.path}")
        address.check_free()
        links_are_local = address.is_wildcard and not environment.is_set(PUBLIC_URL)
        if links_are_local:
            # Behind NAT or in a container, the machine can't know the names that it goes by.
            environment.fill_in({"MEMORYADMIN_ALLOWED_HOSTS": "*"})
        environment.fill_in({PUBLIC_URL: address.url})
        environment.fill_in_secret_key(home)
        environment.fill_in_logging(for_people=True, requests=False)

        supervisor = stack.enter_context(Supervisor(data_lock))
        try:
            _start_services(supervisor, home)
            link = _prepare(supervisor, demo=demo)
            shared = filter(environment.is_set, SHARED)
            stack.enter_context(home.announce({name: os.environ[name] for name in shared}))
            _start_processes(supervisor, address)
            _welcome(home, link, links_are_local=links_are_local)
            supervisor.keep_alive()
        except Stopped:
            say("\nStopping")


def _already_running(home: Home) -> LaunchError:
    instance = home.running_instance()
    where = f" at {instance[PUBLIC_URL]}" if instance else ""
    return LaunchError(
        f"memoryadmin is already running{where} on the data in {home.path}. "
        f"`{command_name()} signin` prints a new sign-in link. For a second instance, "
        "set MEMORYADMIN_HOME to another folder."
    )


def _start_services(supervisor: Supervisor, home: Home) -> None:
    if not environment.is_set("DATABASE_URL"):
        postgres = EmbeddedPostgres(home)
        postgres.start(supervisor)
        os.environ["DATABASE_URL"] = postgres.url
    if environment.is_set("REDIS_URL"):
        _warn_if_redis_is_silent(os.environ["REDIS_URL"])
    else:
        redis = EmbeddedRedis(home)
        redis.start(supervisor)
        os.environ["REDIS_URL"] = redis.url


def _warn_if_redis_is_silent(url: str) -> None:
    import redis

    try:
        with redis.Redis.from_url(url, socket_connect_timeout=2, socket_timeout=2) as client:
            client.ping()
    except (redis.RedisError, ValueError) as error:
        say(f"The Redis in REDIS_URL can't be reached, so jobs will wait until it can: {error}")


def _prepare(supervisor: Supervisor, *, demo: bool) -> str:
    """Returns a sign-in link. A child does the work, so the supervisor never carries Django."""
    title = "Preparing the database and the demo data" if demo else "Preparing the database"
    child = _own_command(title, "prepare", "--signin", *(["--demo"] if demo else []))
    with step(title), tempfile.TemporaryFile() as output:
        supervisor.run(child, stdout=output)
        output.seek(0)
        return output.read().decode().strip()


def _start_processes(supervisor: Supervisor, address: Address) -> None:
    with step("Starting the web server, the worker and beat"):
        where = ("--host", address.ip, "--port", str(address.port))
        supervisor.start(_own_command("The web server", "web", *where))
        supervisor.start(_own_command("The worker", "worker"))
        supervisor.start(_own_command("Beat", "beat"))
        supervisor.wait_until(address.is_ready)


def _own_command(title: str, *arguments: str) -> Child:
    return Child(title, Command(module_command("memoryadmin.cli", *arguments)))


def _welcome(home: Home, link: str, *, links_are_local: bool) -> None:
    say(f"\nmemoryadmin is running, with its data in {home.path}. Sign in with this link:\n")
    print(link, flush=True)
    say(f"\nIt works once; `{command_name()} signin` prints another. Ctrl-C stops everything.")
    if links_are_local:
        say(
            "From another machine, put this machine's address into the link. "
            f"Set {PUBLIC_URL} to have it in every link."
        )
