from simext.cli import entry

raise SystemExit(entry())
