# What one cluster needs before nodeyard can run its nodes.

data "aws_partition" "current" {}

data "aws_eks_cluster" "this" {
  name = var.cluster_name
}

locals {
  name      = coalesce(var.name, "${var.cluster_name}-nodeyard")
  partition = data.aws_partition.current.partition
  vpc       = data.aws_eks_cluster.this.vpc_config[0]
  ipv6      = data.aws_eks_cluster.this.kubernetes_network_config[0].ip_family == "ipv6"

  discovery_key   = coalesce(var.discovery_tag.key, "nodeyard.dev/discovery/${var.cluster_name}")
  discovery_value = var.discovery_tag.value == null ? var.cluster_name : var.discovery_tag.value
}
