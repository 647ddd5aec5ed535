version: "2"

run:
  build-tags: [e2e, soak, bench]
  allow-parallel-runners: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/cdckeep/cdckeep]

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - forbidigo
    - gocheckcompilerdirectives
    - gocritic
    - godox
    - intrange
    - misspell
    - nilnesserr
    - nolintlint
    - revive
    - rowserrcheck
    - testifylint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign

  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^testing\.(T|B|F|TB|common)\.Skip(f|Now)?$
          msg: a test that cannot run must fail
        - pattern: ^(os\.Exit|log\.Fatal(f|ln)?)$
          msg: return an error; only main ends the process
    nolintlint:
      require-explanation: true
      require-specific: true
    testifylint:
      disable: [require-error]

    # Imports run one way: cmd and daemon, api, service, the domain packages, flow, then validate and layout.
    # Only wire imports an adapter. Tests may import more.
    depguard:
      rules:
        validate:
          list-mode: strict
          files: ["${base-path}/validate/**", "!$test"]
          allow: [$gostd, github.com/cdckeep/cdckeep/validate, github.com/cdckeep/cdckeep/internal/words, github.com/cdckeep/cdckeep/internal/javajson, golang.org/x/text]
        validate-is-pure:
          list-mode: lax
          files: ["${base-path}/validate/**", "!$test"]
          deny:
            - { pkg: os, desc: validate runs in a browser and reads only what it is handed }
            - { pkg: io/ioutil, desc: validate runs in a browser and reads only what it is handed }
            - { pkg: syscall, desc: validate runs in a browser and reads only what it is handed }
            - { pkg: net, desc: validate never uses the network }
        layout:
          list-mode: lax
          files: ["${base-path}/layout/**", "!$test"]
          deny:
            - { pkg: github.com/cdckeep/cdckeep, desc: layout imports nothing of ours }
        config:
          list-mode: lax
          files:
            - "${base-path}/config/**"
            - "!$test"
          allow:
            - github.com/cdckeep/cdckeep/internal/driver/scheme
            - github.com/cdckeep/cdckeep/layout
            - github.com/cdckeep/cdckeep/internal/words
            - github.com/cdckeep/cdckeep/validate
          deny:
            - { pkg: github.com/cdckeep/cdckeep, desc: config reads text and opens nothing }
        wasm:
          list-mode: strict
          files: ["${base-path}/wasm/**", "!$test"]
          allow: [$gostd, github.com/cdckeep/cdckeep/validate, github.com/cdckeep/cdckeep/internal/words, golang.org/x/text]
        only-wire-imports-adapters:
          list-mode: lax
          files:
            - "${base-path}/cmd/**"
            - "${base-path}/daemon/**"
            - "${base-path}/internal/**"
            - "${base-path}/systemd/**"
            - "!${base-path}/internal/wire/**"
            - "!${base-path}/internal/driver/**"
            - "!${base-path}/internal/flow/flowtest/**"
            - "!${base-path}/internal/store/**"
            - "!${base-path}/internal/destination/**"
            - "!${base-path}/internal/source/**"
            - "!${base-path}/internal/guard/**"
            - "!${base-path}/internal/control/**"
            - "!$test"
          deny:
            - { pkg: github.com/cdckeep/cdckeep/internal/store, desc: only wire imports an adapter }
            - { pkg: github.com/cdckeep/cdckeep/internal/destination, desc: only wire imports an adapter }
            - { pkg: github.com/cdckeep/cdckeep/internal/source, desc: only wire imports an adapter }
            - { pkg: github.com/cdckeep/cdckeep/internal/guard, desc: only wire imports an adapter }
            - { pkg: github.com/cdckeep/cdckeep/internal/control, desc: only wire imports an adapter }
            - { pkg: github.com/cdckeep/cdckeep/internal/driver, desc: only wire and the adapters know of drivers }
        adapters:
          list-mode: lax
          files:
            - "${base-path}/internal/store/**"
            - "${base-path}/internal/destination/**"
            - "${base-path}/internal/source/**"
            - "${base-path}/internal/guard/**"
            - "${base-path}/internal/control/**"
            - "!$test"
          allow:
            - github.com/cdckeep/cdckeep/config
            - github.com/cdckeep/cdckeep/internal/destination/readahead
            - github.com/cdckeep/cdckeep/internal/driver
            - github.com/cdckeep/cdckeep/internal/flow
            - github.com/cdckeep/cdckeep/internal/source$
            - github.com/cdckeep/cdckeep/internal/store$
            - github.com/cdckeep/cdckeep/internal/disk
            - github.com/cdckeep/cdckeep/internal/keyring
            - github.com/cdckeep/cdckeep/internal/mount
            - github.com/cdckeep/cdckeep/internal/problem
            - github.com/cdckeep/cdckeep/internal/statedir
            - github.com/cdckeep/cdckeep/internal/tlsfiles
            - github.com/cdckeep/cdckeep/internal/work
            - github.com/cdckeep/cdckeep/internal/javajson
            - github.com/cdckeep/cdckeep/internal/words
            - github.com/cdckeep/cdckeep/validate
          deny:
            - { pkg: github.com/cdckeep/cdckeep, desc: an adapter knows no operation and no other adapter }
        internal:
          list-mode: lax
          files:
            - "${base-path}/internal/**"
            - "!$test"
          deny:
            - { pkg: github.com/cdckeep/cdckeep/daemon, desc: daemon imports internal and not the reverse }
            - { pkg: github.com/cdckeep/cdckeep/internal/api, desc: only cmd and daemon import api }
        below-service:
          list-mode: lax
          files:
            - "${base-path}/internal/**"
            - "!${base-path}/internal/api/**"
            - "!$test"
          deny:
            - { pkg: github.com/cdckeep/cdckeep/internal/service, desc: only api and the entry points import service }
        only-entry-points-wire:
          list-mode: lax
          files:
            - "${base-path}/internal/**"
            - "!$test"
          deny:
            - { pkg: github.com/cdckeep/cdckeep/internal/wire, desc: only cmd and daemon turn a config into flows }
        only-drivers-read-config:
          list-mode: lax
          files:
            - "${base-path}/internal/**"
            - "!${base-path}/internal/wire/**"
            - "!${base-path}/internal/driver/*"
            - "!${base-path}/internal/store/**"
            - "!${base-path}/internal/destination/**"
            - "!${base-path}/internal/source/**"
            - "!${base-path}/internal/guard/**"
            - "!$test"
          deny:
            - { pkg: github.com/cdckeep/cdckeep/config, desc: an operation is handed flows }
        flow:
          list-mode: lax
          files:
            - "${base-path}/internal/flow/*"
            - "${base-path}/internal/driver/**"
            - "${base-path}/internal/disk/**"
            - "${base-path}/internal/problem/**"
            - "${base-path}/internal/statedir/**"
            - "${base-path}/internal/tlsfiles/**"
            - "${base-path}/internal/work/**"
            - "!$test"
          allow:
            - github.com/cdckeep/cdckeep/config
            - github.com/cdckeep/cdckeep/internal/driver
            - github.com/cdckeep/cdckeep/internal/flow$
            - github.com/cdckeep/cdckeep/internal/disk
            - github.com/cdckeep/cdckeep/internal/keyring
            - github.com/cdckeep/cdckeep/internal/problem
            - github.com/cdckeep/cdckeep/internal/statedir
            - github.com/cdckeep/cdckeep/internal/tlsfiles
            - github.com/cdckeep/cdckeep/internal/work
            - github.com/cdckeep/cdckeep/layout
            - github.com/cdckeep/cdckeep/internal/words
            - github.com/cdckeep/cdckeep/validate
          deny:
            - { pkg: github.com/cdckeep/cdckeep, desc: flow and what lies below it know no operation }

  exclusions:
    presets: [std-error-handling]
    rules:
      - path: (^|/)main(_test)?\.go$
        linters: [forbidigo]
        text: os\.Exit
