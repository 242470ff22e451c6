version: "2"

run:
  allow-serial-runners: true
  build-tags: [brokers]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/hotaru/hotaru

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - gocheckcompilerdirectives
    - gocritic
    - lll
    - misspell
    - nilnesserr
    - nolintlint
    - revive
    - rowserrcheck
    - sqlclosecheck
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign

  exclusions:
    presets:
      - std-error-handling # unchecked Close, Flush and Print
    rules:
      # forbidigo guards the pure packages only.
      - linters: [forbidigo]
        path-except: ^shared/(domain|message)/
      # A table of cases reads best with one on each line.
      - linters: [lll]
        path: _test\.go$|^e2e/
      # A struct tag cannot be broken.
      - linters: [lll]
        source: '`[a-z]+:"'
      # A test helper may well be general where its callers are not.
      - linters: [forbidigo, unparam]
        path: _test\.go$

  settings:
    lll:
      line-length: 140
      tab-width: 4

    nolintlint:
      require-explanation: true
      require-specific: true

    revive:
      enable-default-rules: true
      rules:
        - name: context-as-argument
          arguments:
            - allowTypesBefore: "*testing.T,testing.TB"
        # A name documents a parameter that only an interface demands.
        - name: unused-parameter
          disabled: true

    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)$
          msg: pure code takes the time as an argument
        - pattern: ^(time\.Local|time\.Time\.Local)$
          msg: nothing may depend on the host's zone
        - pattern: ^fmt\.Print(f|ln)?$
          msg: pure code does no I/O

    # A package is matched by prefix, unless it ends in $. Within one list, no
    # entry may be a prefix of another: depguard tries only the nearest.
    depguard:
      rules:
        libraries-import-no-service:
          list-mode: lax
          files:
            - ${config-path}/contracts/**
            - ${config-path}/shared/**
          deny:
            - &scheduler
              pkg: github.com/hotaru/hotaru/scheduler-svc
              desc: &separate services are deployed apart, and know each other only by the messages in shared
            - &gateway
              pkg: github.com/hotaru/hotaru/gateway-svc
              desc: *separate
            - &admin
              pkg: github.com/hotaru/hotaru/admin-svc
              desc: *separate
            - &deployments
              pkg: github.com/hotaru/hotaru/deployments
              desc: deployments assembles the services, so nothing beneath it may depend on it
            - &e2e
              pkg: github.com/hotaru/hotaru/e2e
              desc: e2e tests the product from outside and is no part of it

        scheduler-stands-alone:
          list-mode: lax
          files: ["${config-path}/scheduler-svc/**"]
          deny: [*gateway, *admin, *deployments, *e2e]

        gateway-stands-alone:
          list-mode: lax
          files: ["${config-path}/gateway-svc/**"]
          deny: [*scheduler, *admin, *deployments, *e2e]

        admin-stands-alone:
          list-mode: lax
          files: ["${config-path}/admin-svc/**"]
          deny: [*scheduler, *gateway, *deployments, *e2e]

        deployments-ship-no-tests:
          list-mode: lax
          files: ["${config-path}/deployments/**"]
          deny: [*e2e]

        contracts-import-no-sibling:
          list-mode: lax
          files: ["${config-path}/contracts/**"]
          allow:
            - github.com/hotaru/hotaru/contracts
          deny:
            - pkg: github.com/hotaru/hotaru/
              desc: outside programs build against contracts, and must not get the servers with it

        executors-link-only-the-standard-library:
          list-mode: strict
          files:
            - ${config-path}/contracts/{executor,protocol,spec}/**
            - "!$test"
          allow:
            - $gostd
            - github.com/hotaru/hotaru/contracts/
          deny:
            - pkg: github.com/
              desc: whatever the executor library imports is linked into its users' programs

        domain-is-pure:
          list-mode: strict
          files:
            - ${config-path}/shared/{domain,message}/**
            - "!$test"
          allow:
            - $gostd
            - github.com/agnivade/levenshtein
            - github.com/robfig/cron/v3
            - github.com/hotaru/hotaru/contracts/api
            - github.com/hotaru/hotaru/contracts/event
            - github.com/hotaru/hotaru/contracts/protocol
            - github.com/hotaru/hotaru/contracts/spec
            - github.com/hotaru/hotaru/shared/domain
            - github.com/hotaru/hotaru/shared/message
          deny:
            - pkg: github.com/
              desc: pure code uses no plumbing, and only the libraries that this rule lists as pure
            - pkg: os
              desc: &no-io pure code does no I/O, so that a decision can be replayed from its inputs
            - {pkg: crypto/tls, desc: *no-io}
            - {pkg: database/, desc: *no-io}
            - {pkg: io/ioutil, desc: *no-io}
            - {pkg: log, desc: *no-io}
            - {pkg: net, desc: *no-io}
            - {pkg: syscall, desc: *no-io}
            - pkg: math/rand
              desc: &no-randomness pure code takes randomness as an argument
            - {pkg: crypto/rand, desc: *no-randomness}

        use-cases-know-no-technology:
          list-mode: lax
          files:
            - ${config-path}/*/internal/app/**
            - "!$test"
          deny:
            - pkg: database/sql
              desc: &ports a use case declares a port, and an adapter implements it
            - {pkg: net/http, desc: *ports}
            - {pkg: github.com/casbin/, desc: *ports}
            - {pkg: github.com/danielgtaylor/huma, desc: *ports}
            - {pkg: github.com/gin-gonic/, desc: *ports}
            - {pkg: github.com/golang-jwt/, desc: *ports}
            - {pkg: github.com/jackc/, desc: *ports}
            - {pkg: github.com/pressly/goose, desc: *ports}
            - {pkg: github.com/redis/, desc: *ports}
            - {pkg: github.com/segmentio/kafka-go, desc: *ports}
            - {pkg: modernc.org/sqlite, desc: *ports}
            - {pkg: github.com/hotaru/hotaru/admin-svc/internal/adapters, desc: *ports}
            - {pkg: github.com/hotaru/hotaru/gateway-svc/internal/adapters, desc: *ports}
            - {pkg: github.com/hotaru/hotaru/scheduler-svc/internal/adapters, desc: *ports}
            - {pkg: github.com/hotaru/hotaru/shared/database, desc: *ports}
            - {pkg: github.com/hotaru/hotaru/shared/httpserve, desc: *ports}
            - {pkg: github.com/hotaru/hotaru/shared/rpc, desc: *ports}

        test-servers-are-for-tests:
          list-mode: lax
          files:
            - $all
            - "!$test"
            - "!${config-path}/e2e/**"
          deny:
            - pkg: github.com/hotaru/hotaru/shared/testserver
              desc: it starts throwaway servers, and would link the testing package into the product

        river-is-only-a-yardstick:
          list-mode: lax
          files:
            - $all
            - "!${config-path}/e2e/**"
          deny:
            - pkg: github.com/riverqueue/
              desc: River is what the benchmark in e2e compares against, not a dependency of the product

        xxl-job-is-only-a-peer:
          list-mode: lax
          files:
            - $all
            - "!${config-path}/e2e/**"
          deny:
            - pkg: github.com/xxl-job/
              desc: XXL-JOB's executor is what e2e tests against, not a dependency of the product
