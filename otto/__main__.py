import sys

from otto.cli.main import main

sys.exit(main())
