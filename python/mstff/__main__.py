import sys

from mstff.cli import main

sys.exit(main())
