# From the top of the checkout:
#   docker build -f deploy/Dockerfile -t chatbot .
# docs/deploying.md says what the sandbox needs from the container runtime.
FROM golang:1.27-trixie AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=""
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.release=${VERSION}" -o /chatbot ./cmd/chatbot

# Anvil needs glibc, and the agents are published on npm.
FROM node:26-trixie-slim
# tini and the health check's curl get the secrets in their environment. Nobody but
# root can read that through /proc if the program itself is unreadable.
RUN apt-get update \
 && apt-get install -y --no-install-recommends bubblewrap ca-certificates curl git tini \
 && rm -rf /var/lib/apt/lists/* \
 && chmod 0711 /usr/bin/tini /usr/bin/curl \
 && groupadd --gid 10001 chatbot \
 && useradd --uid 10001 --gid 10001 --home-dir /var/lib/chatbot --no-create-home chatbot \
 && install -d -o chatbot -g chatbot -m 0700 /var/lib/chatbot
ARG AGENT=@brokkai/anvil
RUN npm install --global "${AGENT}" && npm cache clean --force
COPY --from=build /chatbot /usr/local/bin/chatbot

USER 10001:10001
ENV HOME=/var/lib/chatbot
VOLUME /var/lib/chatbot
# With this as the working directory, every command finds chatbot.toml.
WORKDIR /etc/chatbot
# tini reaps what agents orphan, and passes SIGTERM to the gateway alone, which drains.
ENTRYPOINT ["tini", "--", "chatbot"]
CMD ["serve", "--log-format", "json"]
