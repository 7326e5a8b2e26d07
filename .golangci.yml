version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - predeclared
    - reassign
    - revive
    - sloglint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        slack:
          files: ["!${base-path}/gateway/slack/**"]
          deny:
            - { pkg: github.com/slack-go/slack, desc: only gateway/slack knows Slack }
        discord:
          files: ["!${base-path}/gateway/discord/**"]
          deny:
            - { pkg: github.com/bwmarrin/discordgo, desc: only gateway/discord knows Discord }
        github:
          files: ["!${base-path}/internal/github/**"]
          deny:
            - { pkg: github.com/google/go-github, desc: only internal/github knows GitHub's API }
        acp-sdk:
          files: ["!${base-path}/acp/**", "!${base-path}/internal/demoagent/**"]
          deny:
            - { pkg: github.com/coder/acp-go-sdk, desc: use the types that chatbot/acp exports }
        goldmark:
          files: ["!${base-path}/internal/markdown/**"]
          deny:
            - { pkg: github.com/yuin/goldmark, desc: only internal/markdown parses Markdown }
        redis:
          files: ["!${base-path}/sessions/redisstore/**"]
          deny:
            - { pkg: github.com/redis/go-redis, desc: only sessions/redisstore knows Redis }
        bbolt:
          files: ["!${base-path}/sessions/boltstore/**"]
          deny:
            - { pkg: go.etcd.io/bbolt, desc: only sessions/boltstore knows bbolt }
        prometheus:
          files: ["!${base-path}/internal/monitor/**"]
          deny:
            - { pkg: github.com/prometheus, desc: only internal/monitor knows Prometheus }
        gateway:
          files: ["${base-path}/gateway/**"]
          deny:
            - { pkg: chatbot/acp, desc: &apart "gateway, acp and sessions meet only in internal/conversation" }
            - { pkg: chatbot/sessions, desc: *apart }
            - { pkg: chatbot/internal/view, desc: *apart }
        acp:
          files: ["${base-path}/acp/**"]
          deny:
            - { pkg: chatbot/gateway, desc: *apart }
            - { pkg: chatbot/sessions, desc: *apart }
        sessions:
          files: ["${base-path}/sessions/**"]
          deny:
            - { pkg: chatbot/acp, desc: *apart }
            - { pkg: chatbot/gateway, desc: *apart }
    exhaustive:
      default-signifies-exhaustive: true
    misspell:
      # With no locale, both our British prose and the American names of
      # protocols and libraries pass.
      ignore-rules: [cancelled, cancelling]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofumpt, goimports]
  settings:
    gofumpt:
      module-path: chatbot
    goimports:
      local-prefixes: [chatbot]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
