apiVersion: apps/v1
kind: Deployment
metadata:
  name: nightsheet-web
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: nightsheet, app.kubernetes.io/component: web }
  template:
    metadata:
      labels: { app.kubernetes.io/name: nightsheet, app.kubernetes.io/component: web }
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: { type: RuntimeDefault }
      volumes:
        - { name: tmp, emptyDir: {} }
      containers:
        - name: web
          image: nightsheet
          command: [nightsheet, web, --host, 0.0.0.0, --port, "8000"]
          envFrom:
            - configMapRef: { name: nightsheet }
            - secretRef: { name: nightsheet }
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
          ports:
            - { name: http, containerPort: 8000 }
          readinessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          livenessProbe:
            tcpSocket: { port: http }
            initialDelaySeconds: 30
---
apiVersion: v1
kind: Service
metadata:
  name: nightsheet-web
  annotations:
    prometheus.io/scrape: "true"
    prometheus.io/port: "8000"
spec:
  selector: { app.kubernetes.io/name: nightsheet, app.kubernetes.io/component: web }
  ports:
    - { name: http, port: 80, targetPort: http }
