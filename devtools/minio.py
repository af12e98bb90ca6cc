"""A real S3 server on loopback."""

import http.client
import os
import secrets
import signal
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

import boto3

from devtools.processes import free_port
from devtools.programs import ToolError, program

ACCESS_KEY = "sayonce-test"
SECRET_KEY = "sayonce-test-secret"


class Minio:
    """Keeps its port and its data across `stop` and `start`."""

    def __init__(self, folder: Path) -> None:
        self._program = program("minio", "minio-server")
        self._folder = folder
        self._process: subprocess.Popen[bytes] | None = None
        self.port = free_port()
        self.endpoint = f"http://127.0.0.1:{self.port}"
        self.env = {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ENDPOINT_URL_S3": self.endpoint,
            "AWS_ACCESS_KEY_ID": ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        """What a child process needs to reach this server."""
        self.client = boto3.client(
            "s3",
            endpoint_url=self.endpoint,
            aws_access_key_id=ACCESS_KEY,
            aws_secret_access_key=SECRET_KEY,
            region_name="us-east-1",
        )

    def start(self) -> None:
        """Returns once it serves. Harmless if it already does."""
        if self._process is not None:
            self._process.send_signal(signal.SIGCONT)
            return
        settings = {
            "MINIO_ROOT_USER": ACCESS_KEY,
            "MINIO_ROOT_PASSWORD": SECRET_KEY,
            "MINIO_UPDATE": "off",
            "MINIO_CALLHOME_ENABLE": "off",
            "MINIO_BROWSER": "off",
            "HOME": str(self._folder),
            "PATH": os.environ["PATH"],
        }
        log = self._folder / "log"
        command = [self._program, "server", "--address", f"127.0.0.1:{self.port}", f"{self._folder}/data"]
        with log.open("ab") as output:
            self._process = subprocess.Popen(command, env=settings, stdout=output, stderr=output)
        deadline = time.monotonic() + 60
        while not self._ready():
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise ToolError(f"MinIO did not start:\n{log.read_text()}")
            time.sleep(0.05)

    def stop(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.wait()
            self._process = None

    def freeze(self) -> None:
        """Hang: connections are accepted and never answered, until the next `start`."""
        assert self._process
        self._process.send_signal(signal.SIGSTOP)
        os.waitpid(self._process.pid, os.WUNTRACED)

    def fresh_bucket(self) -> str:
        """The `s3://` URL of a new, empty bucket."""
        name = f"test-{secrets.token_hex(6)}"
        self.client.create_bucket(Bucket=name)
        return f"s3://{name}"

    def _ready(self) -> bool:
        with suppress(OSError), closing(http.client.HTTPConnection("127.0.0.1", self.port, 5)) as connection:
            connection.request("GET", "/minio/health/cluster")
            return connection.getresponse().status == 200
        return False
