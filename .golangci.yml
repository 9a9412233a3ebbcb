version: "2"

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - makezero
    - misspell
    - nilnesserr
    - nolintlint
    - reassign
    - unconvert
    - wastedassign
  settings:
    # A folder of internal/ imports only those below it. Tests and their fixtures may reach up.
    depguard:
      rules:
        base:
          files: ["**/internal/base/**", "!$test", "!**/*test/*.go"]
          deny:
            - pkg: github.com/griddlehq/griddle/internal/db/
            - pkg: github.com/griddlehq/griddle/internal/model/
            - pkg: github.com/griddlehq/griddle/internal/engine/
            - pkg: github.com/griddlehq/griddle/internal/store/
            - pkg: github.com/griddlehq/griddle/internal/ops/
            - pkg: github.com/griddlehq/griddle/internal/api/
            - pkg: github.com/griddlehq/griddle/internal/program/
        db:
          files: ["**/internal/db/**", "!$test", "!**/*test/*.go"]
          deny:
            - pkg: github.com/griddlehq/griddle/internal/model/
            - pkg: github.com/griddlehq/griddle/internal/engine/
            - pkg: github.com/griddlehq/griddle/internal/store/
            - pkg: github.com/griddlehq/griddle/internal/ops/
            - pkg: github.com/griddlehq/griddle/internal/api/
            - pkg: github.com/griddlehq/griddle/internal/program/
        model:
          files: ["**/internal/model/**", "!$test", "!**/*test/*.go"]
          deny:
            - pkg: github.com/griddlehq/griddle/internal/engine/
            - pkg: github.com/griddlehq/griddle/internal/store/
            - pkg: github.com/griddlehq/griddle/internal/ops/
            - pkg: github.com/griddlehq/griddle/internal/api/
            - pkg: github.com/griddlehq/griddle/internal/program/
        engine:
          files: ["**/internal/engine/**", "!$test", "!**/*test/*.go"]
          deny:
            - pkg: github.com/griddlehq/griddle/internal/store/
            - pkg: github.com/griddlehq/griddle/internal/ops/
            - pkg: github.com/griddlehq/griddle/internal/api/
            - pkg: github.com/griddlehq/griddle/internal/program/
        store:
          files: ["**/internal/store/**", "!$test", "!**/*test/*.go"]
          deny:
            - pkg: github.com/griddlehq/griddle/internal/ops/
            - pkg: github.com/griddlehq/griddle/internal/api/
            - pkg: github.com/griddlehq/griddle/internal/program/
        ops:
          files: ["**/internal/ops/**", "!$test", "!**/*test/*.go"]
          deny:
            - pkg: github.com/griddlehq/griddle/internal/api/
            - pkg: github.com/griddlehq/griddle/internal/program/
        api:
          files: ["**/internal/api/**", "!$test", "!**/*test/*.go"]
          deny:
            - pkg: github.com/griddlehq/griddle/internal/program/
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling
    paths:
      - node_modules

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/griddlehq/griddle

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  allow-parallel-runners: true
