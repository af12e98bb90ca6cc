"""A deployment's Prometheus config."""

import shutil
import subprocess

import yaml

from devtools.programs import ROOT
from tests.support.debian import debian_program


def checked_job(path, scratch):
    """Its one scrape job, once promtool has accepted it with the alert rules installed beside it."""
    shutil.copy(ROOT / "infra/monitoring/alerts.yml", scratch)
    command = [debian_program("promtool", "prometheus"), "check", "config", shutil.copy(path, scratch)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    (job,) = yaml.safe_load(path.read_text())["scrape_configs"]
    assert f'job="{job["job_name"]}"' in (scratch / "alerts.yml").read_text()
    return job
