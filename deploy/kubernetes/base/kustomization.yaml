# The image holds the workspace. The Secret "nightsheet" is yours to create: see docs/production.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - web.yaml
  - worker.yaml
configMapGenerator:
  - name: nightsheet
    literals:
      - NIGHTSHEET_PUBLIC_URL=https://reports.example.com
      - NIGHTSHEET_STORAGE_URL=s3://example-reports/files
