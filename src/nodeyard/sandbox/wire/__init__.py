"""AWS's wire protocols, and the rules that all its requests and listings share."""
