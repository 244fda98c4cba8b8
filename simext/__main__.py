from simext.cli import main

raise SystemExit(main())
