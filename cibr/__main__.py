from cibr.cli import main

raise SystemExit(main())
