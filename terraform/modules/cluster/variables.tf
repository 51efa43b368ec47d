variable "cluster_name" {
  description = "An existing EKS cluster."
  type        = string
}

variable "policy_file" {
  description = "What `nodeyard iam-policy SPEC --cluster NAME --operator --doctor -o json` printed."
  type        = string
}

variable "name" {
  description = "Starts the name of everything that is made. Default: <cluster_name>-nodeyard."
  type        = string
  default     = null
}

variable "discovery_tag" {
  description = "The spec's discoveryTag. The defaults are nodeyard's."
  type        = object({ key = optional(string), value = optional(string) })
  default     = {}
}

variable "webhook_ports" {
  description = "The spec's network.webhookPorts."
  type        = set(number)
  default     = []
}

variable "operator_service_account" {
  description = "Who may assume the operator's role. With no OIDC provider, Pod Identity is set up for it."
  type        = object({ namespace = string, name = string, oidc_provider_arn = optional(string) })
  default     = null
}

variable "tags" {
  description = "For everything that is made."
  type        = map(string)
  default     = {}
}
