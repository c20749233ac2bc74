"""The kinds of fence-agents-remediation and of Metal3, with the fields and checks that bear on the service."""

from maintenance import REMEDIATORS, define

FENCE_AGENTS, METAL3 = "fence-agents-remediation.medik8s.io/v1alpha1", "infrastructure.cluster.x-k8s.io/v1beta1"
FENCE_AGENTS_PATH = f"/apis/{FENCE_AGENTS}/namespaces/{REMEDIATORS}/fenceagentsremediations"
METAL3_PATH = f"/apis/{METAL3}/namespaces/{REMEDIATORS}/metal3remediations"
FENCE_AGENTS_SPEC = {"agent": "fence_ipmilan", "sharedparameters": {"--username": "admin"}}
FINALIZER = "fence-agents-remediation.medik8s.io/far-finalizer"

_TEXT = {"type": "string"}


def _object(*required, **properties):
    return {"type": "object", "required": list(required), "properties": properties}


def _map(values):
    return {"type": "object", "additionalProperties": values}


_CONDITION_FIELDS = ("type", "status", "reason", "message", "lastTransitionTime")
_CONDITION = _object(*_CONDITION_FIELDS, **dict.fromkeys(_CONDITION_FIELDS, _TEXT))
_STATUS = _object(conditions={"type": "array", "items": _CONDITION})
_FENCE_AGENTS = _object(
    "agent",
    agent={**_TEXT, "pattern": "fence_.+"},
    sharedparameters=_map(_TEXT),
    nodeparameters=_map(_map(_TEXT)),
    retrycount={"type": "integer", "default": 5},
    remediationStrategy={**_TEXT, "default": "ResourceDeletion", "enum": ["ResourceDeletion", "OutOfServiceTaint"]},
)
_METAL3 = _object(strategy=_object(type=_TEXT, retryLimit={"type": "integer"}, timeout=_TEXT))


def _install(api, api_version, kind, path, shape, spec, annotations):
    """Returns what an action's `create` says of the template."""
    define(api, kind, api_version, _object(spec=shape, status=_STATUS))
    define(api, f"{kind}Template", api_version, _object(spec=_object("template", template=_object("spec", spec=shape))))
    named = {"apiVersion": api_version, "kind": f"{kind}Template"}
    metadata = {"name": "default", "annotations": annotations}
    template = {**named, "metadata": metadata, "spec": {"template": {"spec": spec}}}
    api.request("POST", path.removesuffix("s") + "templates", template)
    return {**named, "namespace": REMEDIATORS, "name": "default"}


def install_fence_agents(api):
    several = {"remediation.medik8s.io/multiple-templates-support": "true"}
    kind = "FenceAgentsRemediation"
    return _install(api, FENCE_AGENTS, kind, FENCE_AGENTS_PATH, _FENCE_AGENTS, FENCE_AGENTS_SPEC, several)


def install_metal3(api):
    return _install(api, METAL3, "Metal3Remediation", METAL3_PATH, _METAL3, {"strategy": {"type": "Reboot"}}, {})
