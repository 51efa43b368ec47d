import sys

from nodeyard.cli import main

sys.exit(main())
