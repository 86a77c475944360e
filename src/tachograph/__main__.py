from tachograph.cli import main

raise SystemExit(main())
