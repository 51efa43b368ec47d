"""The least IAM policy for a spec, derived from the permissions that model/operations.py declares."""
