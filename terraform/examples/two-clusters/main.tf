# Two existing EKS clusters, demo and staging, whose nodes share the same subnets. spec.yaml holds their pools.

provider "aws" {
  region = "us-east-1"
}

locals {
  clusters = toset(["demo", "staging"])
}

module "cluster" {
  source   = "../../modules/cluster"
  for_each = local.clusters

  cluster_name  = each.key
  policy_file   = "${path.module}/${each.key}.policy.json"
  discovery_tag = { key = "nodeyard.dev/nodes/${each.key}" }
  webhook_ports = [8443]
}

data "aws_eks_cluster" "demo" {
  name = "demo"
}

data "aws_subnets" "shared" {
  filter {
    name   = "vpc-id"
    values = [data.aws_eks_cluster.demo.vpc_config[0].vpc_id]
  }

  tags = { tier = "private" }
}

# Each cluster has a key of its own, so one subnet can carry both.
resource "aws_ec2_tag" "discovery" {
  for_each = {
    for pair in setproduct(local.clusters, data.aws_subnets.shared.ids) :
    join(" ", pair) => { cluster = pair[0], subnet = pair[1] }
  }

  resource_id = each.value.subnet
  key         = module.cluster[each.value.cluster].discovery_tag.key
  value       = module.cluster[each.value.cluster].discovery_tag.value
}

output "clusters" {
  value = module.cluster
}
