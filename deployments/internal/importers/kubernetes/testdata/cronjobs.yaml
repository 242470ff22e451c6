apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
---
apiVersion: v1
kind: List
items:
- apiVersion: batch/v1
  kind: CronJob
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"batch/v1","kind":"CronJob"}
    creationTimestamp: "2029-05-01T10:00:00Z"
    labels:
      app.kubernetes.io/name: billing
    name: settle
    namespace: billing
  spec:
    concurrencyPolicy: Replace
    failedJobsHistoryLimit: 1
    jobTemplate:
      metadata:
        creationTimestamp: null
      spec:
        activeDeadlineSeconds: 600
        backoffLimit: 2
        completions: 4
        parallelism: 2
        template:
          spec:
            containers:
            - command:
              - echo
              - a long argument that kubectl folds over two lines, since it is wider than
                eighty columns
              image: registry.example.com:5000/team/settler:1.4
              imagePullPolicy: IfNotPresent
              name: main
              resources: {}
            dnsPolicy: ClusterFirst
            restartPolicy: Never
            schedulerName: default-scheduler
            securityContext: {}
            terminationGracePeriodSeconds: 30
    schedule: '*/30 2 * * *'
    startingDeadlineSeconds: 200
    suspend: true
    timeZone: Asia/Shanghai
  status: {}
