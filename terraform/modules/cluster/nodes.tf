# The nodes' role and security group. nodeyard makes the role's access entry itself.

resource "aws_iam_role" "node" {
  name = "${local.name}-node"
  tags = var.tags

  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { Service = local.partition == "aws-cn" ? "ec2.amazonaws.com.cn" : "ec2.amazonaws.com" }
    }]
  })
}

# In an IPv6 cluster, the VPC CNI needs a policy of your own as well: AWS's covers IPv4 only.
resource "aws_iam_role_policy_attachment" "node" {
  for_each = toset(["AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryReadOnly"])

  role       = aws_iam_role.node.name
  policy_arn = "arn:${local.partition}:iam::aws:policy/${each.key}"
}

resource "aws_iam_instance_profile" "node" {
  name = aws_iam_role.node.name
  role = aws_iam_role.node.name
  tags = var.tags
}

# No kubernetes.io/cluster/<name> tag: EKS's own group has it, and load balancer controllers fail on two.
resource "aws_security_group" "nodes" {
  name        = "${local.name}-nodes"
  description = "Worker nodes of ${var.cluster_name}"
  vpc_id      = local.vpc.vpc_id
  tags        = merge(var.tags, { Name = "${local.name}-nodes", (local.discovery_key) = local.discovery_value })
}

resource "aws_vpc_security_group_ingress_rule" "between_nodes" {
  description                  = "Between nodes"
  security_group_id            = aws_security_group.nodes.id
  referenced_security_group_id = aws_security_group.nodes.id
  ip_protocol                  = "-1"
}

resource "aws_vpc_security_group_ingress_rule" "from_control_plane" {
  for_each = toset([for port in setunion([10250], var.webhook_ports) : tostring(port)])

  description                  = "From the control plane to kubelet or a webhook"
  security_group_id            = aws_security_group.nodes.id
  referenced_security_group_id = local.vpc.cluster_security_group_id
  ip_protocol                  = "tcp"
  from_port                    = each.key
  to_port                      = each.key
}

resource "aws_vpc_security_group_ingress_rule" "to_api_server" {
  description                  = "From nodes to the API server"
  security_group_id            = local.vpc.cluster_security_group_id
  referenced_security_group_id = aws_security_group.nodes.id
  ip_protocol                  = "tcp"
  from_port                    = 443
  to_port                      = 443
}

resource "aws_vpc_security_group_egress_rule" "ipv4" {
  security_group_id = aws_security_group.nodes.id
  cidr_ipv4         = "0.0.0.0/0"
  ip_protocol       = "-1"
}

resource "aws_vpc_security_group_egress_rule" "ipv6" {
  count = local.ipv6 ? 1 : 0

  security_group_id = aws_security_group.nodes.id
  cidr_ipv6         = "::/0"
  ip_protocol       = "-1"
}
