# The operator's role, with the policy that nodeyard generated and no other.

locals {
  policies = jsondecode(file(var.policy_file))
  account  = var.operator_service_account
  oidc_arn = try(local.account.oidc_provider_arn, null)
  issuer   = try(split(":oidc-provider/", local.oidc_arn)[1], null)
}

data "aws_iam_policy_document" "operator_trust" {
  dynamic "statement" {
    for_each = local.oidc_arn == null ? ["Pod Identity"] : []
    content {
      actions = ["sts:AssumeRole", "sts:TagSession"]
      principals {
        type        = "Service"
        identifiers = ["pods.eks.amazonaws.com"]
      }
      condition {
        test     = "StringEquals"
        variable = "aws:RequestTag/eks-cluster-arn"
        values   = [data.aws_eks_cluster.this.arn]
      }
    }
  }

  dynamic "statement" {
    for_each = local.oidc_arn == null ? [] : ["IRSA"]
    content {
      actions = ["sts:AssumeRoleWithWebIdentity"]
      principals {
        type        = "Federated"
        identifiers = [local.oidc_arn]
      }
      condition {
        test     = "StringEquals"
        variable = "${local.issuer}:sub"
        values   = ["system:serviceaccount:${local.account.namespace}:${local.account.name}"]
      }
      condition {
        test     = "StringEquals"
        variable = "${local.issuer}:aud"
        values   = ["sts.amazonaws.com"]
      }
    }
  }
}

resource "aws_iam_role" "operator" {
  name               = "${local.name}-operator"
  assume_role_policy = data.aws_iam_policy_document.operator_trust.json
  tags               = var.tags

  lifecycle {
    precondition {
      condition     = strcontains(file(var.policy_file), "\"${data.aws_eks_cluster.this.arn}\"")
      error_message = "${var.policy_file} was generated for another cluster, Region or account than ${data.aws_eks_cluster.this.arn}. Run nodeyard iam-policy again."
    }
  }
}

resource "aws_iam_policy" "operator" {
  count = length(local.policies)

  name   = "${local.name}-operator-${count.index + 1}"
  policy = jsonencode(local.policies[count.index])
  tags   = var.tags
}

resource "aws_iam_role_policy_attachment" "operator" {
  count = length(local.policies)

  role       = aws_iam_role.operator.name
  policy_arn = aws_iam_policy.operator[count.index].arn
}

resource "aws_eks_pod_identity_association" "operator" {
  count = local.account != null && local.oidc_arn == null ? 1 : 0

  cluster_name    = var.cluster_name
  namespace       = local.account.namespace
  service_account = local.account.name
  role_arn        = aws_iam_role.operator.arn
  tags            = var.tags
}
