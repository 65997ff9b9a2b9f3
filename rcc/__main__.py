import sys

from rcc.cli import main

sys.exit(main())
