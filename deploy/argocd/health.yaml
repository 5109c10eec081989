# Health checks for Argo CD, as a patch of its ConfigMap. Each kind has a key of its own, since a
# wildcard would have to replace the key `resource.customizations`, which may hold yours.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.lastop.dev_OsmNetworkService: &check |
    local current = {}
    for _, condition in ipairs(obj.status and obj.status.conditions or {}) do
      if condition.observedGeneration == obj.metadata.generation then
        current[condition.type] = condition
      end
    end

    local ready = current.Ready
    if ready == nil then
      return {status = "Progressing", message = "waiting for lastop to see this spec"}
    end

    local status = "Progressing"
    if ready.status == "True" then
      status = "Healthy"
    elseif current.Stalled ~= nil and current.Stalled.status == "True" then
      status = "Degraded"
    elseif ready.reason == "Suspended" then
      status = "Suspended"
    end
    return {status = status, message = ready.message}
  # hack/kinds: health-checks-except OsmNetworkService
  resource.customizations.health.lastop.dev_OsmPackage: *check
  resource.customizations.health.lastop.dev_OsmRepository: *check
  resource.customizations.health.lastop.dev_SaltClusterAction: *check
  resource.customizations.health.lastop.dev_SaltCluster: *check
  resource.customizations.health.lastop.dev_SaltMaster: *check
  resource.customizations.health.lastop.dev_SaltOrchestration: *check
  resource.customizations.health.lastop.dev_ServiceBinding: *check
  resource.customizations.health.lastop.dev_ServiceBroker: *check
  resource.customizations.health.lastop.dev_ServiceBundle: *check
  resource.customizations.health.lastop.dev_ServiceInstance: *check
  resource.customizations.health.lastop.dev_ServiceOffering: *check
  # hack/kinds: end
