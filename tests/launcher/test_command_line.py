"""What the command says when it can't do as asked."""

import platform
import socket

import pytest

from memoryadmin.launcher import programs
from memoryadmin.launcher.errors import LaunchError
from tests.launcher.probes import assert_plain_refusal


def test_no_arguments_give_an_overview_and_touch_nothing(instance_with):
    instance = instance_with()
    assert "up [--demo]" in instance.command()
    assert not instance.home.exists()


def test_a_mistyped_command_gets_a_suggestion_and_starts_nothing(instance_with):
    instance = instance_with()
    assert_plain_refusal(instance.run("creatkey"), "Did you mean `createkey`?")
    assert not (instance.home / "postgres").exists()


def test_a_wrong_path_is_refused_before_anything_starts(instance_with):
    instance = instance_with()
    assert_plain_refusal(instance.run("importdata", "absent", "--workspace", "w"), "no such file")
    assert not (instance.home / "postgres").exists()


def test_help_for_a_management_command_needs_no_database(instance_with):
    instance = instance_with()
    assert "--workspace" in instance.command("createkey", "--help")
    assert not (instance.home / "postgres").exists()


def test_a_taken_port(instance_with):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        result = instance_with().run("up", "--port", port)
    assert_plain_refusal(result, f"Port {port} is already in use", "--port")


def test_a_port_out_of_range(instance_with):
    result = instance_with().run("up", "--port", "70000")
    assert result.returncode == 2
    assert "from 1 to 65535" in result.stderr


def test_a_failed_download_leaves_nothing_that_looks_installed(instance_with, mirror, tmp_path):
    instance = instance_with(
        environment={"MEMORYADMIN_CACHE": tmp_path, "MEMORYADMIN_CONDA_CHANNEL": mirror.url}
    )
    result = instance.run("up", "--port", instance.port)
    assert_plain_refusal(result, "PostgreSQL could not be downloaded", "HTTPS_PROXY")
    assert mirror.requests
    assert not (tmp_path / programs.POSTGRES.folder).exists()


def test_an_unsupported_platform(monkeypatch, tmp_path):
    monkeypatch.setenv("MEMORYADMIN_CACHE", str(tmp_path))
    monkeypatch.setattr(platform, "machine", lambda: "riscv64")
    with pytest.raises(LaunchError, match=r"on riscv64.*Set DATABASE_URL"):
        programs.install(programs.POSTGRES)


def test_a_data_folder_that_is_a_file(instance_with, tmp_path):
    (tmp_path / "file").touch()
    result = instance_with(environment={"MEMORYADMIN_HOME": tmp_path / "file"}).run("up")
    assert_plain_refusal(result, "can't be used", "MEMORYADMIN_HOME")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "mysql://ann:hunter2@127.0.0.1/memory"),
        ("DATABASE_URL", "postgresql://ann:hunter2#1@127.0.0.1/memory"),
        ("REDIS_URL", "127.0.0.1:6379"),
        ("MEMORYADMIN_PUBLIC_URL", "memory.test"),
        ("MEMORYADMIN_PUBLIC_URL", "https://memory.test/under/a/path"),
        ("MEMORYADMIN_EMAIL_URL", "ann:hunter2@mail.test"),
        ("MEMORYADMIN_DB_POOL_SIZE", "many"),
    ],
)
def test_a_malformed_setting_is_named_and_not_echoed(name, value, instance_with):
    result = instance_with(environment={name: value}).run("up")
    assert_plain_refusal(result, f"{name} must")
    assert "hunter2" not in result.stderr


def test_a_single_process_needs_the_services_named(instance_with):
    assert_plain_refusal(instance_with().run("worker"), "set DATABASE_URL and REDIS_URL")


@pytest.mark.parametrize(
    ("file", "complaint"),
    [
        ("openai_agents-1.0.dist-info/METADATA", "openai-agents is installed here"),
        ("agents/__init__.py", "hides memoryadmin's own `agents`"),
    ],
)
def test_another_package_named_agents(file, complaint, instance_with, tmp_path):
    (tmp_path / file).parent.mkdir()
    (tmp_path / file).write_text("Name: openai-agents\n")
    assert_plain_refusal(instance_with(environment={"PYTHONPATH": tmp_path}).run("up"), complaint)
