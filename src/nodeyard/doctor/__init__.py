"""Why nodes would not launch or join, found without changing anything."""
