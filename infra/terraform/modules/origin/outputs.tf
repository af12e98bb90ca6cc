output "load_balancer" {
  description = "What the origin's name should be a CNAME for. Known once the origins are serving."
  value       = aws_lb.this.dns_name

  depends_on = [aws_ecs_service.this]
}

output "metrics" {
  description = "For Prometheus: a DNS name with an A record for each task, the port, and the group to join."
  value = {
    name              = "${aws_service_discovery_service.this.name}.${aws_service_discovery_private_dns_namespace.this.name}"
    port              = local.metrics_port
    security_group_id = aws_security_group.scrapers.id
  }
}

output "tasks_security_group_id" {
  description = "What a self-hosted engine's own security group must let in."
  value       = aws_security_group.tasks.id
}

output "log_group" {
  description = "Where the origins log."
  value       = aws_cloudwatch_log_group.this.name
}
