# One CronJob for each repository. It needs no volume: GitHub holds all the state.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: otto-shop
spec:
  schedule: "17 2 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0
      activeDeadlineSeconds: 19800
      template:
        spec:
          restartPolicy: Never
          terminationGracePeriodSeconds: 90
          automountServiceAccountToken: false # the agent could read it
          enableServiceLinks: false
          containers:
            - name: otto
              image: registry.example/OWNER/otto:0.4.0 # built from deploy/Dockerfile
              args: [--repo, acme/shop]
              envFrom:
                - secretRef:
                    name: otto # GITHUB_TOKEN and the agent's key
              resources:
                requests: { cpu: "1", memory: 2Gi, ephemeral-storage: 5Gi }
                limits: { memory: 4Gi }
              securityContext:
                # Root, with just enough to run the agent and the gates as another user, and to end them.
                # NET_ADMIN closes the pod's network to that user alone, which a NetworkPolicy cannot do.
                runAsUser: 0
                allowPrivilegeEscalation: false
                seccompProfile: { type: RuntimeDefault }
                capabilities:
                  drop: [ALL]
                  add: [CHOWN, DAC_OVERRIDE, FOWNER, KILL, NET_ADMIN, SETGID, SETUID]
