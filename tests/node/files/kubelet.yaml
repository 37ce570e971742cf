apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
cgroupDriver: cgroupfs
clusterDomain: cluster.local
clusterDNS: [10.0.2.15]
resolvConf: ""
# Like the tests' etcd, it trusts whoever is on the machine's loopback.
authentication:
  anonymous: {enabled: true}
  webhook: {enabled: false}
authorization:
  mode: AlwaysAllow
# The emulated CPU has no time to spare for housekeeping.
evictionHard: {}
localStorageCapacityIsolation: false
makeIPTablesUtilChains: false
cpuManagerReconcilePeriod: 1h
fileCheckFrequency: 1h
volumeStatsAggPeriod: 1h
