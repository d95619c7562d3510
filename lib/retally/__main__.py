"""`python -m retally`."""

import sys

from retally.cli import main

sys.exit(main())
