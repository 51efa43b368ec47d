# Prometheus rules for the operator. The chart installs them with its ServiceMonitor, under the release's own job.
groups:
  - name: nodeyard
    rules:
      - alert: NodeyardHasNoLeader
        expr: absent(nodeyard_leader{job="nodeyard-metrics"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No nodeyard operator is leading, so no pool is looked after.
          description: >-
            Check that the operator's pods run and that Prometheus scrapes them. If they do, their logs say why they
            cannot take the Lease. Until one leads, interrupted nodes are not drained and lost machines are not replaced.

      - alert: NodeyardPoolIsShort
        expr: >-
          max by (namespace, pool) (nodeyard_nodes{job="nodeyard-metrics", state="ready"})
          < max by (namespace, pool) (nodeyard_nodes{job="nodeyard-metrics", state="desired"})
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: Pool {{ $labels.pool }} has had fewer Ready nodes than it should for 20 minutes.
          description: >-
            Run `kubectl describe workerpool {{ $labels.pool }}`. If CapacityAvailable is false, add instance types or
            zones, or raise the quota that it names. If instances launch and do not join, run `nodeyard doctor`.

      - alert: NodeyardPoolIsStalled
        expr: >-
          max by (namespace, pool) (nodeyard_pool_condition{job="nodeyard-metrics", condition="Stalled", status="true"}) == 1
          unless max by (namespace, pool) (nodeyard_pool_held{job="nodeyard-metrics", reason="CanaryFailed"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Pool {{ $labels.pool }} cannot go on until somebody looks at it.
          description: >-
            Run `kubectl describe workerpool {{ $labels.pool }}`. The condition Stalled names the cause, such as a blocked
            drain, an invalid spec or a missing permission. The operator goes on by itself once that is mended.

      - alert: NodeyardCanaryFailed
        expr: max by (namespace, pool) (nodeyard_pool_held{job="nodeyard-metrics", reason="CanaryFailed"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The first new node of pool {{ $labels.pool }} failed, so the pool stays on its old version.
          description: >-
            Run `kubectl describe workerpool {{ $labels.pool }}` to see why. Mend or revert the spec, or try again with
            `nodeyard roll --pool {{ $labels.pool }}`. Until then, other pools do not take the same change.

      - alert: NodeyardPoolIsNotSeen
        expr: >-
          max by (namespace, pool) (nodeyard_pool_condition{job="nodeyard-metrics", condition="Ready", status="unknown"}) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The operator has not known the state of pool {{ $labels.pool }} for 30 minutes.
          description: >-
            Run `kubectl describe workerpool {{ $labels.pool }}`. The condition Ready names the call to AWS or Kubernetes
            that gets no answer. If its reason is Paused, remove the annotation nodeyard.dev/paused when you are done.

      - alert: NodeyardIsThrottled
        expr: >-
          sum by (namespace, operation) (rate(nodeyard_aws_throttles_total{job="nodeyard-metrics"}[10m]))
          / sum by (namespace, operation) (rate(nodeyard_aws_calls_total{job="nodeyard-metrics"}[10m])) > 0.2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: AWS throttles more than a fifth of the operator's calls to {{ $labels.operation }}.
          description: >-
            Launches and rollouts are slower than they should be. Look in CloudTrail for whatever else makes this call in
            the account, raise the chart's `period`, or ask AWS for a higher limit.
