# A patch of argocd-cm. Without a health check, Argo CD shows a failed JobSet as Healthy.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.jobset.x-k8s.io_JobSet: |
    local holding = {}
    for _, condition in ipairs(obj.status and obj.status.conditions or {}) do
      if condition.status == "True" then
        holding[condition.type] = condition
      end
    end
    for _, state in ipairs({{"Failed", "Degraded"}, {"Completed", "Healthy"}, {"Suspended", "Suspended"}}) do
      local condition = holding[state[1]]
      if condition then
        return {status = state[2], message = condition.message or state[1]}
      end
    end
    return {status = "Progressing", message = "The JobSet has not finished"}
