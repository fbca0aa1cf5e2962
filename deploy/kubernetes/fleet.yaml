# One CronJob for a fleet: each pod takes the repository at its index. Needs Kubernetes 1.29 or later.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: otto-fleet
spec:
  schedule: "17 2 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      completionMode: Indexed
      completions: 3 # as many as there are repositories below
      parallelism: 2
      backoffLimitPerIndex: 0 # one that fails does not stop the rest
      activeDeadlineSeconds: 82800
      template:
        spec:
          restartPolicy: Never
          terminationGracePeriodSeconds: 90
          automountServiceAccountToken: false # the agent could read it
          enableServiceLinks: false
          containers:
            - name: otto
              image: registry.example/OWNER/otto:0.4.0 # built from deploy/Dockerfile
              command:
                - tini
                - --
                - sh
                - /usr/src/otto/deploy/entrypoint.sh
                - sh
                - -c
                - shift "$JOB_COMPLETION_INDEX" && exec otto --repo "$1"
                - sh
              args:
                - acme/shop
                - acme/billing
                - acme/site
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
