# Needs Kubernetes 1.33 or later, a durable Redis, and a Secret named chatbot.
# See docs/deploying.md.
apiVersion: v1
kind: ConfigMap
metadata:
  name: chatbot
data:
  chatbot.toml: |
    state_dir = "/var/lib/chatbot/state"
    listen = ":9090"

    [repos.app]
    url = "https://github.com/example/app"

    [access]
    users = [] # mention the bot to learn your id, such as "slack:U123"
---
# Only Prometheus comes in: the gateway dials out to Slack and Discord.
apiVersion: v1
kind: Service
metadata:
  name: chatbot
  labels: { app.kubernetes.io/name: chatbot }
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: { app.kubernetes.io/name: chatbot }
  ports:
    - { name: monitor, port: 9090, targetPort: monitor }
---
# Each replica keeps a volume of its own, and all mount it at one path: an agent's
# saved session names its directory, and has to find it again on another replica.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: chatbot
spec:
  serviceName: chatbot
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app.kubernetes.io/name: chatbot }
  template:
    metadata:
      labels: { app.kubernetes.io/name: chatbot }
    spec:
      # At least drain_timeout and 15 seconds.
      terminationGracePeriodSeconds: 80
      automountServiceAccountToken: false
      enableServiceLinks: false
      # An unmasked /proc is allowed only in a user namespace.
      hostUsers: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
      containers:
        - name: chatbot
          image: registry.example.com/chatbot:v0.1.0
          env:
            # Named here so that no pod starts without it: replicas must share one store.
            - name: REDIS_URL
              valueFrom:
                secretKeyRef: { name: chatbot, key: REDIS_URL }
          envFrom:
            - secretRef: { name: chatbot }
          ports:
            - { name: monitor, containerPort: 9090 }
          # /healthz answers during a first clone too, so there is no startup probe.
          livenessProbe:
            httpGet: { path: /healthz, port: monitor }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: monitor }
            periodSeconds: 5
            timeoutSeconds: 3
          # Nearly all of this is for the agents: size it to max_agents.
          resources:
            requests: { cpu: 500m, memory: 2Gi }
            limits: { memory: 8Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
            # The sandbox makes namespaces and mounts a /proc of its own. Without these
            # three there is no sandbox, and the bot is read-only.
            procMount: Unmasked
            seccompProfile: { type: Unconfined }
            appArmorProfile: { type: Unconfined }
          volumeMounts:
            - { name: state, mountPath: /var/lib/chatbot }
            - { name: config, mountPath: /etc/chatbot, readOnly: true }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: config
          configMap: { name: chatbot }
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          # max_disk_gb of workspaces, and room for the mirrors.
          requests: { storage: 20Gi }
