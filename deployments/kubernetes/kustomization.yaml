# The three services. The stores, and the Secret and ConfigMap named hotaru, are
# yours to provide: see docs/guides/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - scheduler.yaml
  - gateway.yaml
  - admin.yaml
