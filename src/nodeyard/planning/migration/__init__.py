"""Moving Auto Scaling groups from launch configurations to launch templates, and back."""
