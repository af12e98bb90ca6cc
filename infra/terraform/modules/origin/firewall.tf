resource "aws_security_group" "load_balancer" {
  name        = "${var.name}-load-balancer"
  description = "The load balancer of the Sayonce origins"
  vpc_id      = var.vpc.id
}

resource "aws_security_group" "tasks" {
  name        = "${var.name}-tasks"
  description = "Sayonce origins"
  vpc_id      = var.vpc.id
}

resource "aws_security_group" "valkey" {
  name        = "${var.name}-valkey"
  description = "The Valkey of the Sayonce origins"
  vpc_id      = var.vpc.id
}

resource "aws_security_group" "scrapers" {
  name        = "${var.name}-scrapers"
  description = "Members may read the Sayonce metrics of every tenant"
  vpc_id      = var.vpc.id
}

locals {
  # Every connection allowed inside the VPC.
  paths = {
    speech  = { from = aws_security_group.load_balancer.id, to = aws_security_group.tasks.id, port = local.port }
    metrics = { from = aws_security_group.scrapers.id, to = aws_security_group.tasks.id, port = local.metrics_port }
    valkey  = { from = aws_security_group.tasks.id, to = aws_security_group.valkey.id, port = 6379 }
  }
}

resource "aws_vpc_security_group_egress_rule" "path" {
  for_each = local.paths

  description                  = each.key
  security_group_id            = each.value.from
  referenced_security_group_id = each.value.to
  ip_protocol                  = "tcp"
  from_port                    = each.value.port
  to_port                      = each.value.port
}

resource "aws_vpc_security_group_ingress_rule" "path" {
  for_each = local.paths

  description                  = each.key
  security_group_id            = each.value.to
  referenced_security_group_id = each.value.from
  ip_protocol                  = "tcp"
  from_port                    = each.value.port
  to_port                      = each.value.port
}

resource "aws_vpc_security_group_ingress_rule" "edge" {
  for_each = var.ingress_cidrs

  description       = "The edge"
  security_group_id = aws_security_group.load_balancer.id
  cidr_ipv4         = each.key
  ip_protocol       = "tcp"
  from_port         = 443
  to_port           = 443
}

resource "aws_vpc_security_group_egress_rule" "tasks_https" {
  description       = "Engines and AWS services"
  security_group_id = aws_security_group.tasks.id
  cidr_ipv4         = "0.0.0.0/0"
  ip_protocol       = "tcp"
  from_port         = 443
  to_port           = 443
}

locals {
  # The scheme and the port, which may be null, of each engine's base_url. Comments are dropped first.
  engine_urls = regexall(
    "base_url[\"']?\\s*=\\s*[\"']+(https?)://(?:\\[[^\\]]*\\]|[^/:\"']+)(?::([0-9]+))?",
    replace(var.config, "/#.*/", ""),
  )
  engine_ports = var.engine_ports != null ? var.engine_ports : toset([
    for url in local.engine_urls : tonumber(coalesce(url[1], url[0] == "https" ? "443" : "80"))
  ])
}

resource "aws_vpc_security_group_egress_rule" "engine" {
  for_each = toset([for port in local.engine_ports : tostring(port) if port != 443])

  description       = "A self-hosted engine"
  security_group_id = aws_security_group.tasks.id
  cidr_ipv4         = "0.0.0.0/0"
  ip_protocol       = "tcp"
  from_port         = tonumber(each.key)
  to_port           = tonumber(each.key)
}
