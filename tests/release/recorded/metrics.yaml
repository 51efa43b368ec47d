# Recorded from the release. Never edit or regenerate it.
nodeyard_leader: {type: gauge, labels: []}
nodeyard_passes: {type: counter, labels: [trigger]}
nodeyard_pass_seconds: {type: histogram, labels: []}
nodeyard_failures: {type: counter, labels: [reason]}
nodeyard_aws_calls: {type: counter, labels: [operation, outcome]}
nodeyard_aws_throttles: {type: counter, labels: [operation]}
nodeyard_interruptions: {type: counter, labels: [cause]}
nodeyard_fallbacks: {type: counter, labels: [pool]}
nodeyard_autoscaler_calls: {type: counter, labels: [method, code]}
nodeyard_nodes: {type: gauge, labels: [pool, state]}
