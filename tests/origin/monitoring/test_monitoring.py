"""Metrics, the dashboard and its alerts, logs and traces."""

import asyncio
import gc
import json
import logging
import re
import subprocess

import httpx
import pytest
import yaml
from aiohttp import web
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families

from devtools.processes import serving, write_config
from devtools.programs import ROOT
from loadtest.simulator import Fault
from sayonce.fills import engine_queue
from sayonce.monitoring import logs
from tests.support.debian import debian_program
from tests.support.gateway import SHARED, VOICE, bearer, settings_for

ALERTS = ROOT / "infra/monitoring/alerts.yml"
PANELS = json.loads((ROOT / "infra/monitoring/dashboard.json").read_text())["panels"]
QUERIES = [target["expr"] for panel in PANELS for target in panel["targets"]]


def samples(text):
    families = text_string_to_metric_families(text)
    return {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}


def promtool(*arguments, stdin=None):
    done = subprocess.run(
        [debian_program("promtool", "prometheus"), *arguments], input=stdin, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
async def metrics(start, sim, monkeypatch):
    """After a miss, a hit in each of two tiers, a refusal and a fallback."""
    monkeypatch.setattr(engine_queue, "RETRY_DELAYS", ())
    asha = {"voice": VOICE, "language": "mr", "fallback": "marathi", "gate": "refuse", "split": {"asha": 1}}
    async with start(voices={"asha": asha}, transcription={"upload_mb": 0.001}) as gateway:
        for format in ("pcm_24000", "pcm_24000", "ulaw_8000"):
            await gateway.speak("नमस्कार.", headers=SHARED, format=format)
        await gateway.speak("ठृझौ ङैढॄ ञौषृ छॄङौ घृञै")
        await gateway.speak("Bonjour.", language_code="fr")
        await gateway.client.post("/v1/audio/transcriptions", files={"file": bytes(2000)})
        for fault in (Fault.SERVER_ERROR, Fault.INVALID):
            sim.fail(fault)
            await gateway.speak("थांबा.")
        return (await gateway.client.get("/metrics")).text


async def test_the_metrics_count_what_happened(metrics):
    expected = {
        ("sayonce_hits_total", "mr", "default", "edge"): 1,
        ("sayonce_hits_total", "mr", "default", "memory"): 1,
        ("sayonce_requests_total", "other", "miss", "default"): 1,
        ("sayonce_characters_saved_total", "mr", "default"): 16,
        ("sayonce_characters_paid_total", "eleven", "default"): 16,
        ("sayonce_characters_paid_total", "espeak", "default"): 6,
        ("sayonce_characters_missed_total", "new", "default"): 22,
        ("sayonce_characters_missed_total", "evicted", "default"): 0,
        ("sayonce_first_audio_seconds_count", "hit", "default"): 2,
        ("sayonce_queue_wait_seconds_count", "eleven", "default"): 4,
        ("sayonce_gate_verdicts_total", "default", "refused"): 1,
        ("sayonce_fallbacks_total", "voice", "default"): 1,
        ("sayonce_failures_total", "provider_refused", "default"): 1,
        ("sayonce_http_responses_total", "422"): 2,
        ("sayonce_breaker_open", "eleven"): 0,
    }
    assert {name: samples(metrics).get(name) for name in expected} == expected


async def test_every_metric_that_is_named_exists_and_is_documented(metrics):
    rules = [
        rule["expr"] for group in yaml.safe_load(ALERTS.read_text())["groups"] for rule in group["rules"]
    ]
    named = set(re.findall(r"sayonce_\w+", " ".join(QUERIES + rules)))
    assert named <= {name for name, *_ in samples(metrics)}
    documented = set(
        re.findall(r"^\| `(sayonce_\w+)`", (ROOT / "docs/monitoring.md").read_text(), re.MULTILINE)
    )
    assert documented == set(re.findall(r"^# TYPE (sayonce_\w+)", metrics, re.MULTILINE))


@pytest.mark.timeout(600)
async def test_promtool_accepts_the_metrics_the_rules_and_the_dashboards_queries(metrics, tmp_path):
    promtool("check", "metrics", stdin=metrics)
    plain = [re.sub(r"\$__\w+", "5m", query) for query in QUERIES]
    rules = [{"record": f"panel:query{number}", "expr": query} for number, query in enumerate(plain)]
    (tmp_path / "panels.yml").write_text(json.dumps({"groups": [{"name": "panels", "rules": rules}]}))
    promtool("check", "rules", ALERTS, tmp_path / "panels.yml")


# Each series is sampled every minute. In promtool's notation, "0+5x9" rises by 5 nine times.
UP = {'up{job="sayonce"}': "1x1600"}
SERVED = {"sayonce_requests_total": "0+100x30", 'sayonce_http_responses_total{code="200"}': "0+100x30"}
CALLS = {"sayonce_queue_wait_seconds_count": "0+10x30"}
SAVED, PAID = "sayonce_characters_saved_total", "sayonce_characters_paid_total"


def waits(quick):
    return {
        f'sayonce_queue_wait_seconds_bucket{{engine="e",le="{bound}"}}': f"0+{count}x30"
        for bound, count in (("1", quick), ("5", 100), ("+Inf", 100))
    }


def failures(cause, each_minute):
    return {f'sayonce_failures_total{{cause="{cause}"}}': f"0+{each_minute}x30"}


def gauges(value):
    return {f"sayonce_{name}": f"{value}x30" for name in ("store_up", "cluster_up", "config_ok")}


# The minute at which to look, the series, and all that must be firing then.
SCENES = [
    (30, UP | SERVED | CALLS | waits(99) | gauges(1) | failures("engine_failed", 1), []),
    (30, UP | SERVED | CALLS | failures("budget_spent", 50) | failures("provider_refused", 1), []),
    (30, {'up{job="sayonce"}': "0x30"}, ["Down"]),
    (30, {'up{job="sayonce"}': "1x20 stale"}, ["Missing"]),
    (30, UP | {'sayonce_breaker_open{engine="e"}': "1 0 " * 15}, ["EngineDown"]),
    (30, UP | {'sayonce_breaker_open{engine="e"}': "0x26 1 0 0 0"}, []),
    (30, UP | SERVED | {'sayonce_http_responses_total{code="503"}': "0+5x30"}, ["Failing"]),
    (30, UP | SERVED | failures("engine_busy", 5), ["SpeechFailing"]),
    (30, UP | failures("engine_failed", 5), ["SpeechFailing"]),
    (30, UP | CALLS | failures("provider_refused", 9), ["ProviderRefusing"]),
    (30, UP | {'sayonce_fallbacks_total{kind="voice"}': "0+1x30"}, ["FallingBack"]),
    (30, UP | waits(50), ["QueueSlow"]),
    (30, UP | gauges(0), ["StoreDown", "ClusterDown", "ConfigNotApplied"]),
    (1600, UP | {SAVED: "0+900x1400 1260000+500x199", PAID: "0+100x1400 140000+500x199"}, ["SavingsFell"]),
    (1600, UP | {SAVED: "0+900x1600", PAID: "0x1400 0+1x199"}, []),
    (1600, UP | {SAVED: "0+9x1400 12600+1x199", PAID: "0+1x1400 1400+9x199"}, []),
]


@pytest.mark.timeout(600)
def test_each_alert_fires_when_it_should_and_only_then(tmp_path):
    def scene(minute, series, firing):
        expected = [{"labels": f'{{alertname="Sayonce{name}"}}', "value": 1} for name in firing]
        query = 'max by (alertname) (ALERTS{alertstate="firing"})'
        return {
            "interval": "1m",
            "input_series": [{"series": name, "values": values.strip()} for name, values in series.items()],
            "promql_expr_test": [{"expr": query, "eval_time": f"{minute}m", "exp_samples": expected}],
        }

    suite = {"rule_files": [str(ALERTS)], "tests": [scene(*each) for each in SCENES]}
    (tmp_path / "scenes.yml").write_text(json.dumps(suite))
    promtool("test", "rules", tmp_path / "scenes.yml")
    tested = {name for *_, firing in SCENES for name in firing}
    assert tested == set(re.findall(r"alert: Sayonce(\w+)", ALERTS.read_text()))


@pytest.mark.timeout(600)
def test_the_dashboards_savings_are_net_of_all_that_was_paid_and_its_causes_are_shares(tmp_path):
    series = {
        'sayonce_characters_spoken_total{tenant="t",engine="priced"}': "0+900x10",
        'sayonce_characters_spoken_total{tenant="t",engine="free"}': "0+100x10",
        'sayonce_characters_paid_total{tenant="t",engine="priced"}': "0+250x10",
        'sayonce_characters_missed_total{tenant="t",cause="new"}': "0+200x10",
        'sayonce_characters_missed_total{tenant="t",cause="warming"}': "0+50x10",
        'sayonce_characters_missed_total{tenant="t",cause="evicted"}': "0x10",
        'sayonce_engine_price{engine="priced",instance="one"}': "2x10",
        'sayonce_engine_price{engine="priced",instance="two"}': "2x10",
    }
    expected = {
        "Share of characters saved": {"{}": 0.75},
        "Characters saved": {"{}": 7500},
        "Money saved": {"{}": 13},
        "Money paid": {"{}": 5},
        "Why it missed": {'{cause="new"}': 0.8, '{cause="warming"}': 0.2},
    }
    queries = {panel["title"]: panel["targets"][0]["expr"] for panel in PANELS}
    checks = [
        {
            "expr": queries[title].replace("$__range", "10m").replace("$tenant", "t"),
            "eval_time": "10m",
            "exp_samples": [{"labels": labels, "value": value} for labels, value in values.items()],
        }
        for title, values in expected.items()
    ]
    given = [{"series": name, "values": values} for name, values in series.items()]
    suite = {"tests": [{"interval": "1m", "input_series": given, "promql_expr_test": checks}]}
    (tmp_path / "panels.yml").write_text(json.dumps(suite))
    promtool("test", "rules", tmp_path / "panels.yml")


def log_as_json(monkeypatch):
    for logger in (logging.root, logging.getLogger("sayonce")):
        monkeypatch.setattr(logger, "handlers", [])
        monkeypatch.setattr(logger, "level", logger.level)
    logs.configure("json")


async def test_a_reply_that_outlasts_a_stop_is_counted_with_no_traceback(start, sim, capsys, monkeypatch):
    log_as_json(monkeypatch)
    hold = sim.hold(after_chunks=1)
    async with httpx.AsyncClient() as client, start(server={"drain_seconds": 0}) as gateway:
        asking = gateway.request("Please hold on.", route="/stream")
        assert (await client.send(asking, stream=True)).status_code == 200
    hold.release()
    lines = [json.loads(line) for line in capsys.readouterr().err.splitlines()]
    assert any(line["message"].startswith("Cancel 1 running") for line in lines)
    assert [line for line in lines if "traceback" in line] == []


async def test_what_asyncio_logs_holds_no_text(capsys, monkeypatch):
    async def fail():
        raise ValueError(name)

    name = "Meera"
    log_as_json(monkeypatch)
    asyncio.get_running_loop().call_soon(int, name)
    await asyncio.wait([asyncio.create_task(fail())])
    await asyncio.sleep(0)
    gc.collect()
    written = capsys.readouterr().err
    assert {json.loads(line)["message"] for line in written.splitlines()} >= {
        "Exception in callback int",
        "Task exception was never retrieved",
    }
    assert name not in written


async def test_with_keys_an_admin_sees_only_its_own_tenant(start):
    async with start(server={"auth": "keys"}) as gateway:
        for tenant in ("acme", "globex"):
            await gateway.speak("Hello.", headers=bearer(tenant=tenant))
        codes = [(await gateway.client.get("/metrics", headers=key)).status_code for key in ({}, bearer())]
        seen = (await gateway.client.get("/metrics", headers=bearer("admin", "acme"))).text
    assert codes == [401, 403]
    assert ('tenant="acme"' in seen, "globex" in seen, "http_responses" in seen) == (True, False, False)


@pytest.fixture
async def collector():
    """An OTLP endpoint, and the bodies that it has been sent."""
    bodies = []

    async def take(request):
        bodies.append(await request.read())
        return web.Response()

    app = web.Application()
    app.router.add_post("/v1/traces", take)
    runner = web.AppRunner(app)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    yield f"http://127.0.0.1:{runner.addresses[0][1]}", bodies
    await runner.cleanup()


async def test_logs_and_traces_follow_a_request_without_its_text(sim, store, tmp_path, collector):
    endpoint, bodies = collector
    server = {"log_format": "json", "log_requests": True, "traces": True, "metrics_listen": "127.0.0.1:0"}
    write_config(tmp_path / "sayonce.toml", settings_for(sim.url, store, server=server))
    trace_id = "0af7651916cd43dd8448eb211c80319c"
    headers = {"X-Request-Id": "call-42-turn-1", "traceparent": f"00-{trace_id}-b7ad6b7169203331-01"}
    async with (
        serving("serve", cwd=tmp_path, env={"OTEL_EXPORTER_OTLP_ENDPOINT": endpoint}) as process,
        httpx.AsyncClient(base_url=process.url) as client,
    ):
        reply = await client.get(
            "/v1/speech.pcm", params={"text": "Hello, Meera.", "voice": VOICE}, headers=headers
        )
        stray = await client.get("/Meera", headers={"X-Request-Id": "Meera said \\ hello"})
        private = re.search(r"Metrics are at ([^\s\"]+)", process.log)[1]
        assert 'tenant="default"' in (await client.get(private)).text
    assert reply.headers["x-request-id"] == "call-42-turn-1"
    first, second = (
        line for line in map(json.loads, process.log.splitlines()) if line["message"] == "request"
    )
    wanted = {
        "request_id": "call-42-turn-1",
        "route": "/v1/speech",
        "status": 200,
        "result": "miss",
        "characters": 13,
    }
    assert first.items() >= wanted.items()
    assert (second["request_id"], second["route"]) == (stray.headers["x-request-id"], "other")
    exports = map(ExportTraceServiceRequest.FromString, bodies)
    spans = {
        span.name: span
        for export in exports
        for resource in export.resource_spans
        for scope in resource.scope_spans
        for span in scope.spans
    }
    assert spans["fill"].parent_span_id == spans["/v1/speech"].span_id
    assert spans["fill"].trace_id.hex() == trace_id
    assert "Meera" not in process.log + str(bodies)
