version: "2"
linters:
  enable: [depguard, errorlint, misspell, nolintlint, revive, unconvert, unparam]
  settings:
    errcheck:
      exclude-functions: [fmt.Fprintf, fmt.Fprintln, fmt.Fprint]
    misspell:
      mode: restricted
    # The layers of docs/architecture.md. A low layer lists all of ours that it may import; a high
    # one lists those above it. A name is a prefix, unless it ends in $.
    depguard:
      rules:
        base:
          files: ["${base-path}/internal/base/**", "!$test"]
          list-mode: lax
          deny: &ours [{pkg: github.com/h5gauge/h5gauge, desc: it is not in a layer below}]
        isolate:
          files: ["${base-path}/internal/isolate/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/h5gauge/h5gauge/internal/base
        remote:
          files: ["${base-path}/internal/remote/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/h5gauge/h5gauge/internal/base
        data:
          files: ["${base-path}/storage/**", "${base-path}/drivers/**", "${base-path}/cube/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/h5gauge/h5gauge/storage
            - github.com/h5gauge/h5gauge/internal/base
        plan:
          files: ["${base-path}/plan/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/h5gauge/h5gauge/storage
            - github.com/h5gauge/h5gauge/internal/base
        native:
          files: ["${base-path}/internal/native/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/h5gauge/h5gauge/internal/isolate
            - github.com/h5gauge/h5gauge/internal/remote
            - github.com/h5gauge/h5gauge/internal/native
            - github.com/h5gauge/h5gauge/plan
            - github.com/h5gauge/h5gauge/storage
            - github.com/h5gauge/h5gauge/drivers
            - github.com/h5gauge/h5gauge/cube
            - github.com/h5gauge/h5gauge/internal/base
        posixio:
          files: ["${base-path}/posixio/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/h5gauge/h5gauge/plan
            - github.com/h5gauge/h5gauge/storage
            - github.com/h5gauge/h5gauge/internal/base
        hdf5io:
          files: ["${base-path}/hdf5io/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/h5gauge/h5gauge/internal/native
            - github.com/h5gauge/h5gauge/plan
            - github.com/h5gauge/h5gauge/storage
            - github.com/h5gauge/h5gauge/drivers
            - github.com/h5gauge/h5gauge/cube
            - github.com/h5gauge/h5gauge/internal/base
        record:
          files: ["${base-path}/internal/record/*.go", "${base-path}/internal/record/compare/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/h5gauge/h5gauge/internal/record$
            - github.com/h5gauge/h5gauge/plan
            - github.com/h5gauge/h5gauge/storage
            - github.com/h5gauge/h5gauge/internal/base
        engine:
          files: ["${base-path}/internal/engine/**", "${base-path}/measure/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/h5gauge/h5gauge/internal/isolate
            - github.com/h5gauge/h5gauge/internal/engine
            - github.com/h5gauge/h5gauge/internal/record$
            - github.com/h5gauge/h5gauge/plan
            - github.com/h5gauge/h5gauge/storage
            - github.com/h5gauge/h5gauge/internal/base
        input:
          files: ["${base-path}/internal/input/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/h5gauge/h5gauge/internal/input
            - github.com/h5gauge/h5gauge/internal/remote
            - github.com/h5gauge/h5gauge/internal/native
            - github.com/h5gauge/h5gauge/plan
            - github.com/h5gauge/h5gauge/storage
            - github.com/h5gauge/h5gauge/internal/base
        targets:
          files: ["${base-path}/internal/targets/**", "!$test"]
          deny:
            - pkg: github.com/h5gauge/h5gauge/measure
            - pkg: github.com/h5gauge/h5gauge/internal/record/resultfile
            - pkg: github.com/h5gauge/h5gauge/internal/bench
            - pkg: github.com/h5gauge/h5gauge/internal/rewrite
            - pkg: github.com/h5gauge/h5gauge/internal/trace
            - pkg: github.com/h5gauge/h5gauge/internal/advice
            - pkg: github.com/h5gauge/h5gauge/internal/app
            - pkg: github.com/h5gauge/h5gauge/internal/present
        resultfile:
          files: ["${base-path}/internal/record/resultfile/**", "!$test"]
          deny:
            - pkg: github.com/h5gauge/h5gauge/internal/bench
            - pkg: github.com/h5gauge/h5gauge/internal/rewrite
            - pkg: github.com/h5gauge/h5gauge/internal/trace
            - pkg: github.com/h5gauge/h5gauge/internal/advice
            - pkg: github.com/h5gauge/h5gauge/internal/app
            - pkg: github.com/h5gauge/h5gauge/internal/present
        tools:
          files: ["${base-path}/internal/bench/**", "${base-path}/internal/rewrite/**", "${base-path}/internal/trace/**", "!$test"]
          deny:
            - pkg: github.com/h5gauge/h5gauge/internal/advice
            - pkg: github.com/h5gauge/h5gauge/internal/app
            - pkg: github.com/h5gauge/h5gauge/internal/present
        advice:
          files: ["${base-path}/internal/advice/**", "!$test"]
          deny:
            - pkg: github.com/h5gauge/h5gauge/internal/app
            - pkg: github.com/h5gauge/h5gauge/internal/present
        app:
          files: ["${base-path}/internal/app/**", "!$test"]
          deny:
            - pkg: github.com/h5gauge/h5gauge/internal/present
            - pkg: github.com/urfave/cli
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
