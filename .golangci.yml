version: "2"
linters:
  enable: [errorlint, misspell, nolintlint, revive, unconvert, unparam]
  settings:
    errcheck:
      exclude-functions: [fmt.Fprintf, fmt.Fprintln, fmt.Fprint]
    misspell:
      mode: restricted
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
