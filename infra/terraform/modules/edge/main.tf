locals {
  variables = {
    SAYONCE_ORIGIN_URL     = var.origin_url
    SAYONCE_STORE_URL      = var.store.url
    SAYONCE_REPORT_SECONDS = tostring(var.report_seconds)
    AWS_REGION             = var.store.region
    AWS_ENDPOINT_URL       = var.store.endpoint
  }

  # Requests a minute. A key is held to the lowest rung at or above its own rate.
  rungs = [20, 60, 200, 600, 2000, 6000, 20000, 60000]

  bindings = merge(
    { for name, text in local.variables : name => { type = "plain_text", text = text } if text != "" },
    { for name in nonsensitive(keys(var.secrets)) : name => { type = "secret_text", text = var.secrets[name] } },
    {
      for index, limit in local.rungs : "RATE_${limit}" => {
        type         = "ratelimit"
        namespace_id = tostring(var.first_namespace_id + index)
        simple       = { limit = limit, period = 60 }
      }
    },
  )
}

resource "cloudflare_worker" "this" {
  account_id = var.account_id
  name       = var.name

  # The CDN cache does nothing on workers.dev.
  subdomain = { enabled = false, previews_enabled = false }

  # Every log line carries its request's URL, and a URL can hold text. wrangler.toml sets redact_query_string,
  # but provider 5.28 has that argument only for previews, so Workers Logs stay off here.
  observability = {
    enabled = false
    logs    = { enabled = false, invocation_logs = false }
  }
}

resource "cloudflare_worker_version" "this" {
  account_id          = var.account_id
  worker_id           = cloudflare_worker.this.id
  compatibility_date  = "2026-12-01"
  compatibility_flags = ["python_workers", "enable_request_signal"]
  main_module         = "entry.py"
  modules             = concat(local.sources, local.lexicon, local.sdk)

  # A WebSocket is one invocation for its whole call. The defaults are 30 s of CPU and 10,000 subrequests.
  limits = { cpu_ms = 300000, subrequests = 100000 }

  # In order of name, as Cloudflare returns them.
  bindings = [for name, binding in local.bindings : merge({ name = name }, binding)]
}

resource "cloudflare_workers_deployment" "this" {
  account_id  = var.account_id
  script_name = cloudflare_worker.this.name
  strategy    = "percentage"
  versions    = [{ version_id = cloudflare_worker_version.this.id, percentage = 100 }]
}

resource "cloudflare_workers_custom_domain" "this" {
  account_id = var.account_id
  zone_id    = var.zone_id
  hostname   = var.hostname
  service    = cloudflare_worker.this.name

  depends_on = [cloudflare_workers_deployment.this]
}
