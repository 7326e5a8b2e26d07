# From the top of the checkout, into dist/:
#   goreleaser release --config deploy/goreleaser.yaml --snapshot --clean
version: 2
project_name: chatbot

builds:
  - main: ./cmd/chatbot
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    wrap_in_directory: true
    files: [LICENSE, README.md, CHANGELOG.md, docs, deploy/chatbot.service, deploy/chatbot.toml]

release:
  draft: true
