# Recorded from the release. Never edit or regenerate it.
{managed: 5a511e431e0c, managed-gpu: 981e84370ce3, managed-bottlerocket: c91a9338c649, managed-ubuntu: de0c0d8700c3, mixed: 4d781ad6a5c4, bottlerocket: 8dde7ba76a3b,
  al2: 1612c54ef0ef, windows: 5a568e00763e, fallback: 49be8a015caf, fleet: 54205af6ab9e, custom: 4746711ee768, adopted-group: ab13314c2ded, adopted-node-group: 09f37d4989c0}
