# A valid JobSet spec that uses most of what a training job plausibly can. Tests mutate it one field at a time.
volumeClaimPolicies:
  - templates:
      - metadata: {name: work, labels: {team: a}}
        spec: {accessModes: [ReadWriteOnce], storageClassName: fast, volumeMode: Filesystem, resources: {requests: {storage: 1Gi}}}
replicatedJobs:
  - name: node
    template:
      metadata: {labels: {team: a}, annotations: {note: b}}
      spec:
        parallelism: 4
        completions: 4
        completionMode: Indexed
        activeDeadlineSeconds: 60
        backoffLimit: 3
        backoffLimitPerIndex: 1
        maxFailedIndexes: 2
        ttlSecondsAfterFinished: 5
        managedBy: example.com/controller
        podReplacementPolicy: Failed
        successPolicy: {rules: [{succeededIndexes: "0,2-3", succeededCount: 2}]}
        podFailurePolicy:
          rules:
            - {action: FailIndex, onExitCodes: {containerName: node, operator: In, values: [1, 2]}}
            - {action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}
        template:
          metadata: {labels: {example.com/model: llama}, annotations: {example.com/Note: x}}
          spec:
            restartPolicy: Never
            activeDeadlineSeconds: 60
            terminationGracePeriodSeconds: 5
            serviceAccountName: trainer
            priorityClassName: high
            runtimeClassName: nvidia
            schedulerName: volcano
            hostNetwork: true
            hostIPC: true
            shareProcessNamespace: true
            hostPID: false
            hostUsers: true
            os: {name: linux}
            imagePullSecrets: [{name: registry}]
            schedulingGates: [{name: example.com/gate}]
            readinessGates: [{conditionType: example.com/ready}]
            hostAliases: [{ip: 192.0.2.1, hostnames: [store.example.com]}]
            dnsPolicy: None
            dnsConfig: {nameservers: [192.0.2.2], searches: [example.com], options: [{name: ndots, value: "1"}]}
            resourceClaims: [{name: gpu, resourceClaimTemplateName: one-gpu}]
            nodeSelector: {example.com/pool: gpu}
            securityContext:
              runAsUser: 1000
              runAsGroup: 1000
              fsGroup: 1000
              fsGroupChangePolicy: OnRootMismatch
              supplementalGroups: [5]
              sysctls: [{name: kernel.domainname, value: a}]
              seccompProfile: {type: Localhost, localhostProfile: profile.json}
            tolerations:
              - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
              - {key: spot, operator: Equal, value: a, effect: NoExecute, tolerationSeconds: 5}
            topologySpreadConstraints:
              - {maxSkew: 1, minDomains: 2, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {a: b}}, matchLabelKeys: [run]}
            affinity:
              nodeAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  nodeSelectorTerms:
                    - matchExpressions: [{key: zone, operator: In, values: [a]}, {key: gpus, operator: Gt, values: ["1"]}]
                      matchFields: [{key: metadata.name, operator: NotIn, values: [broken]}]
                preferredDuringSchedulingIgnoredDuringExecution:
                  - {weight: 1, preference: {matchExpressions: [{key: fast, operator: Exists}, {key: zone, operator: In, values: [a]}]}}
              podAntiAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  - {topologyKey: kubernetes.io/hostname, namespaces: [ml], labelSelector: {matchExpressions: [{key: a, operator: In, values: [b]}]}}
                preferredDuringSchedulingIgnoredDuringExecution:
                  - {weight: 100, podAffinityTerm: {topologyKey: zone, labelSelector: {matchLabels: {a: b}}}}
            volumes:
              - {name: shm, emptyDir: {medium: Memory, sizeLimit: 1Gi}}
              - {name: host, hostPath: {path: /mnt, type: Directory}}
              - {name: data, persistentVolumeClaim: {claimName: data}}
              - {name: nfs, nfs: {server: files, path: /export}}
              - {name: bucket, csi: {driver: gcsfuse.csi.storage.gke.io, volumeAttributes: {bucketName: b}, nodePublishSecretRef: {name: s}}}
              - {name: token, secret: {secretName: token, defaultMode: 256, items: [{key: a, path: a, mode: 256}]}}
              - {name: settings, configMap: {name: settings, items: [{key: a, path: a}]}}
              - name: facts
                downwardAPI:
                  items:
                    - {path: labels, fieldRef: {fieldPath: metadata.labels}}
                    - {path: cpu, resourceFieldRef: {containerName: node, resource: limits.cpu}}
              - name: both
                projected:
                  sources:
                    - secret: {name: a, items: [{key: a, path: a}]}
                    - configMap: {name: b, items: [{key: b, path: b}]}
                    - serviceAccountToken: {path: token, expirationSeconds: 3600}
              - {name: scratch, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}
            initContainers:
              - {name: prepare, image: "busybox:1"}
              - name: sidecar
                image: busybox:1
                restartPolicy: Always
                securityContext: {privileged: true, allowPrivilegeEscalation: true}
                volumeMounts: [{name: host, mountPath: /host, mountPropagation: Bidirectional}]
                startupProbe: {exec: {command: ["true"]}, successThreshold: 1, terminationGracePeriodSeconds: 1}
            containers:
              - name: node
                image: example.com/train:1
                imagePullPolicy: Always
                command: [train]
                workingDir: /work
                ports: [{name: metrics, containerPort: 9090, hostPort: 9090}, {name: gossip, containerPort: 9091, protocol: UDP}]
                envFrom: [{prefix: A_, secretRef: {name: token}}, {configMapRef: {name: settings}}]
                env:
                  - {name: A, value: a}
                  - {name: B, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: status.podIP}}}
                  - {name: C, valueFrom: {fieldRef: {fieldPath: "metadata.labels['a']"}}}
                  - {name: D, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}
                  - {name: E, valueFrom: {secretKeyRef: {name: token, key: a}}}
                resources:
                  claims: [{name: gpu}]
                  requests: {cpu: "1", memory: 1Gi, nvidia.com/gpu: "1", hugepages-2Mi: 4Mi}
                  limits: {cpu: "2", memory: 1Gi, nvidia.com/gpu: "1", hugepages-2Mi: 4Mi, rdma/ib: "1"}
                volumeMounts:
                  - {name: work, mountPath: /work, subPath: run}
                  - {name: data, mountPath: /data, readOnly: true, recursiveReadOnly: IfPossible}
                securityContext: {runAsUser: 1, capabilities: {add: [IPC_LOCK]}, appArmorProfile: {type: RuntimeDefault}}
                readinessProbe: {tcpSocket: {port: 22}, periodSeconds: 1, successThreshold: 2}
                livenessProbe: {httpGet: {port: metrics, path: /, scheme: HTTP, httpHeaders: [{name: Accept, value: a}]}, failureThreshold: 1}
                startupProbe: {grpc: {port: 1}}
                lifecycle: {postStart: {exec: {command: [a]}}, preStop: {sleep: {seconds: 2}}}
