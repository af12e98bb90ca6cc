output "url" {
  description = "The base URL for clients."
  value       = module.edge.url
}

output "store_url" {
  description = "store.url, for commands that work on the store."
  value       = module.storage.store.url
}

output "metrics" {
  description = "What Prometheus scrapes, and the security group it must be in."
  value       = module.origin.metrics
}

output "vpc" {
  description = "Where to put Prometheus."
  value       = module.network.vpc
}

output "egress_addresses" {
  description = "Where calls to a provider come from."
  value       = module.network.egress_addresses
}

output "tasks_security_group_id" {
  description = "What a self-hosted engine's own security group must let in."
  value       = module.origin.tasks_security_group_id
}
