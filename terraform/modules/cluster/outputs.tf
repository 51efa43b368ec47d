output "node_role" {
  description = "For the spec's template.role."
  value       = aws_iam_role.node.name
}

output "interruption_queue" {
  description = "For the spec's interruptionQueue."
  value       = aws_sqs_queue.interruptions.name
}

output "discovery_tag" {
  description = "For the spec's discoveryTag, and for the subnets."
  value       = { key = local.discovery_key, value = local.discovery_value }
}

output "security_group_id" {
  description = "The nodes' group, for rules of your own."
  value       = aws_security_group.nodes.id
}

output "operator_role_arn" {
  description = "For the operator's service account."
  value       = aws_iam_role.operator.arn
}
