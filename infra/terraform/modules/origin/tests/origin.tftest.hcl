mock_provider "aws" {
  mock_data "aws_partition" {
    defaults = { partition = "aws" }
  }

  mock_resource "aws_iam_role" {
    defaults = { arn = "arn:aws:iam::123456789012:role/sayonce" }
  }

  mock_resource "aws_lb" {
    defaults = { arn = "arn:aws:elasticloadbalancing:ap-south-1:123456789012:loadbalancer/app/sayonce/1" }
  }

  mock_resource "aws_lb_target_group" {
    defaults = { arn = "arn:aws:elasticloadbalancing:ap-south-1:123456789012:targetgroup/sayonce/1" }
  }

  mock_resource "aws_service_discovery_service" {
    defaults = { arn = "arn:aws:servicediscovery:ap-south-1:123456789012:service/srv-1" }
  }
}

variables {
  vpc             = { id = "vpc-1", public_subnet_ids = ["public-a", "public-b"], private_subnet_ids = ["a", "b"] }
  store           = { url = "s3://audio", region = "ap-south-1", origin_policy_arn = "arn:aws:iam::123456789012:policy/store" }
  certificate_arn = "arn:aws:acm:ap-south-1:123456789012:certificate/1"
  image           = "123456789012.dkr.ecr.ap-south-1.amazonaws.com/team/sayonce:1"
  secrets         = { SAYONCE_SECRET = "arn:aws:secretsmanager:ap-south-1:123456789012:secret:sayonce" }
  valkey_password = "0123456789abcdef"
}

run "only_tls_comes_in_and_roles_are_narrow" {
  assert {
    condition     = aws_lb_listener.this.protocol == "HTTPS" && aws_elasticache_replication_group.this.transit_encryption_enabled
    error_message = "The load balancer and Valkey must speak TLS."
  }

  assert {
    condition = [
      for rule in aws_vpc_security_group_ingress_rule.edge : [rule.security_group_id, rule.from_port, rule.to_port]
    ] == [[aws_security_group.load_balancer.id, 443, 443]]
    error_message = "The internet may reach only the load balancer's port 443."
  }

  assert {
    condition     = aws_vpc_security_group_ingress_rule.path["metrics"].referenced_security_group_id == aws_security_group.scrapers.id
    error_message = "The metrics port has no authentication, so only scrapers may reach it."
  }

  assert {
    condition = (
      one(aws_ecs_service.this.network_configuration).subnets == toset(["a", "b"])
      && !one(aws_ecs_service.this.network_configuration).assign_public_ip
    )
    error_message = "Tasks belong in the private subnets."
  }

  assert {
    condition = toset(flatten(jsondecode(aws_iam_role_policy.execution.policy).Statement[*].Resource)) == toset([
      "*",
      "arn:aws:ecr:ap-south-1:123456789012:repository/team/sayonce",
      "${aws_cloudwatch_log_group.this.arn}:*",
      var.secrets.SAYONCE_SECRET,
      aws_secretsmanager_secret.valkey_url.arn,
    ])
    error_message = "Starting a task needs its own image, logs and secrets, and no more."
  }

  assert {
    condition     = aws_elasticache_replication_group.this.user_group_ids == toset([aws_elasticache_user_group.this.id])
    error_message = "Without a user group, Valkey asks for no password."
  }

  assert {
    condition     = aws_appautoscaling_target.this.resource_id == "service/sayonce/origin"
    error_message = "Autoscaling names another service."
  }
}

run "a_small_deployment_from_another_registry" {
  variables {
    image         = "registry.example.com:5000/sayonce:1"
    tasks         = { min = 1 }
    valkey        = { replicas = 0 }
    drain_seconds = 36
  }

  assert {
    condition     = !strcontains(aws_iam_role_policy.execution.policy, "ecr:")
    error_message = "An image from elsewhere needs nothing of ECR."
  }

  assert {
    condition     = !aws_elasticache_replication_group.this.automatic_failover_enabled
    error_message = "ElastiCache refuses failover with no replica."
  }

  assert {
    condition     = one(jsondecode(aws_ecs_task_definition.this.container_definitions)).stopTimeout <= 120
    error_message = "Fargate refuses so long a stop."
  }
}

run "tasks_can_reach_each_engine_in_the_config" {
  command = plan

  variables {
    config = <<-END
      [engines]
      speaches = { kind = "openai", base_url = 'http://speaches.internal/v1' }

      [engines.kokoro]
      base_url = "http://10.0.1.5:8880/v1" # It was base_url = "http://10.0.1.5:9000".

      [engines.eleven]
      base_url = "https://api.example.com"
    END
  }

  assert {
    condition     = [for rule in aws_vpc_security_group_egress_rule.engine : [rule.from_port, rule.to_port]] == [[80, 80], [8880, 8880]]
    error_message = "Tasks must reach each engine's port, and no other."
  }
}

run "engine_ports_replace_those_in_the_config" {
  command = plan

  variables {
    config       = "[engines.kokoro]\nbase_url = \"http://10.0.1.5:8880/v1\""
    engine_ports = [443, 8000]
  }

  assert {
    condition     = keys(aws_vpc_security_group_egress_rule.engine) == ["8000"]
    error_message = "Only the given ports may be opened."
  }
}

run "mistakes_are_refused_before_anything_is_made" {
  command = plan

  variables {
    name            = "Sayonce"
    image           = "registry.example.com:5000/sayonce"
    config          = "[voices.asha]\nvoice = \"mr\"\n\n[store]\nmax_gb = 1"
    secrets         = { SAYONCE_SECRET = "the value itself" }
    valkey_password = "would/break@the:url"
    tasks           = { min = 3, max = 2 }
    drain_seconds   = 37
  }

  expect_failures = [var.name, var.image, var.config, var.secrets, var.valkey_password, var.tasks, var.drain_seconds]
}
