"""Valkey over TLS, as the origin module reaches ElastiCache."""

import asyncio
import socket
import ssl
import subprocess

import pytest
import trustme

from devtools.programs import program
from sayonce.cluster import connection
from sayonce.cluster.connection import Cluster, LuaScript

PING = LuaScript("return 1", [])


@pytest.fixture
def valkey_for(tmp_path, monkeypatch):
    """Starts a Valkey with a trusted certificate for a name, and gives its URL."""
    monkeypatch.setattr(connection, "TIMEOUT_SECONDS", 60)
    authority, pem, processes = trustme.CA(), tmp_path / "server.pem", []
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")

    def start(name):
        authority.issue_cert(name).private_key_and_cert_chain_pem.write_to_path(pem)
        command = [program("valkey-server", "valkey-server"), "--bind", "127.0.0.1", "--port", "0"]
        with socket.create_server(("127.0.0.1", 0)) as listener:
            port = listener.getsockname()[1]
        command += ["--tls-port", str(port), "--tls-auth-clients", "no", "--save", ""]
        command += ["--tls-cert-file", pem, "--tls-key-file", pem]
        processes.append(subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE))
        assert any(b"Ready to accept" in line for line in processes[-1].stdout)
        return f"rediss://127.0.0.1:{port}?ssl_ca_certs={tmp_path}/ca.pem"

    yield start
    for process in processes:
        process.kill()
        process.communicate()


async def test_a_burst_loads_the_trusted_certificates_once(valkey_for, monkeypatch):
    link, loads, load = Cluster(valkey_for("127.0.0.1"), "test:"), [], ssl.create_default_context
    monkeypatch.setattr(ssl, "create_default_context", lambda: loads.append(1) or load())
    assert await asyncio.gather(*(link.run(PING) for _ in range(8))) == [1] * 8
    await link.close()
    assert len(loads) == 1


@pytest.mark.parametrize(
    ("options", "answer"), [("", None), ("&ssl_check_hostname=false", 1), ("&ssl_cert_reqs=none", 1)]
)
async def test_another_hosts_certificate_is_refused_unless_the_url_allows_it(valkey_for, options, answer):
    link = Cluster(valkey_for("another.example") + options, "test:")
    assert await link.run(PING) == answer
    await link.close()
