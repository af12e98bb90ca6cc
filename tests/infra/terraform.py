"""Terraform, run on a copy of infra/terraform so that no lock file or state lands in the checkout."""

import json
import os
import shutil
import subprocess

from devtools.programs import ROOT, TOOLS, program
from tests.infra import stand_in

SOURCE = ROOT / "infra/terraform"
_AWS_PROVIDER = "terraform-provider-aws=6.46.0"
_OLDEST = (1, 11)
_CLOSED_PORT = "http://127.0.0.1:9"


def _is_recent(path):
    env = os.environ | {"CHECKPOINT_DISABLE": "1"}
    version = json.loads(subprocess.run([path, "version", "-json"], env=env, capture_output=True).stdout)
    return tuple(map(int, version["terraform_version"].split(".")[:2])) >= _OLDEST


class Terraform:
    """Works in `root`, a folder of the copy. Cloudflare's resources there are stand-ins."""

    def __init__(self, scratch, root):
        self._program = program("terraform", "terraform", fits=_is_recent)
        # The package holds no program, so ask for its mirror by its whole path.
        mirror = program(str(TOOLS / _AWS_PROVIDER / "plugins"), _AWS_PROVIDER)
        self.copy = scratch / "infra/terraform"
        local = shutil.ignore_patterns(".terraform*", "*.tfstate*", "*.tfvars", "backend.tf")
        shutil.copytree(SOURCE, self.copy, ignore=local)
        stand_in.replace_cloudflare(self.copy)
        self.folder = self.copy / root
        settings = scratch / "terraformrc"
        settings.write_text(f'provider_installation {{\nfilesystem_mirror {{ path = "{mirror}" }}\n}}\n')
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(scratch),
            "TF_CLI_CONFIG_FILE": str(settings),
            "TF_CLI_ARGS": "-no-color",
            "TF_INPUT": "0",
            "CHECKPOINT_DISABLE": "1",
            "AWS_EC2_METADATA_DISABLED": "true",
            # Whatever is not meant for loopback fails here.
            "HTTP_PROXY": _CLOSED_PORT,
            "HTTPS_PROXY": _CLOSED_PORT,
        }

    def attempt(self, *arguments):
        command = [self._program, *map(str, arguments)]
        return subprocess.run(command, cwd=self.folder, env=self.env, capture_output=True, text=True)

    def run(self, *arguments):
        result = self.attempt(*arguments)
        assert result.returncode == 0, result.stdout[-6000:] + result.stderr
        return result.stdout

    def set_variables(self, **values):
        (self.folder / "test.auto.tfvars.json").write_text(json.dumps(values))

    def state(self):
        return json.loads((self.folder / "terraform.tfstate").read_text())
