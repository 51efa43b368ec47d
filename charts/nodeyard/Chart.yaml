apiVersion: v2
name: nodeyard
description: The nodeyard operator, which keeps a cluster's worker nodes on AWS true to their spec
type: application
version: 0.2.0
appVersion: 0.1.0
kubeVersion: ">=1.29.0-0"
