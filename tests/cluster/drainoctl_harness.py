"""Runs drainoctl against the shared control plane, as a user of its own, whom the audit log tells apart."""

import json
import subprocess

from harness import ServiceTest, unique
from localcluster import objects, program, wait_for


class DrainoctlTest(ServiceTest):
    def setUp(self):
        super().setUp()
        self.become(self.namespace("admin"), admin=True)

    def become(self, namespace, admin=False):
        """From now on drainoctl may do anything in the cluster, or else what the stock edit role allows here."""
        name = unique("user")
        self.api.create(objects.manifest("ServiceAccount", name, namespace))
        subjects = [{"kind": "ServiceAccount", "name": name, "namespace": namespace}]
        if admin:
            role = {"kind": "ClusterRole", "name": "cluster-admin"}
            self.api.create(objects.manifest("ClusterRoleBinding", name, roleRef=role, subjects=subjects))
        else:
            # The part of `edit` that holds its writes, and the one that holds its reads. No controller joins them here.
            reads = {"kind": "ClusterRole", "name": "system:aggregate-to-view"}
            self.api.create(objects.manifest("RoleBinding", f"{name}-reads", namespace, roleRef=reads, subjects=subjects))
            role = {"kind": "ClusterRole", "name": "system:aggregate-to-edit"}
            self.api.create(objects.manifest("RoleBinding", name, namespace, roleRef=role, subjects=subjects))
        self.user = f"system:serviceaccount:{namespace}:{name}"
        self.kubeconfig = self.cluster.write_kubeconfig(name, self.api.token_for(name, namespace))
        self.environment = {**self.cluster.environment(), "KUBECONFIG": str(self.kubeconfig)}
        # The API server learns of a binding by a watch of its own. This right comes with the last one.
        right = {"verb": "patch", "resource": "configmaps", "namespace": namespace}
        review = {"spec": {"user": self.user, "resourceAttributes": right}}
        path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        wait_for("the role to take effect", lambda: self.api.request("POST", path, review)["status"]["allowed"])

    def execute(self, command, status, stdin=""):
        ran = subprocess.run(command, env=self.environment, input=stdin, capture_output=True, text=True, timeout=120)
        self.assertIn(ran.returncode, status if isinstance(status, tuple) else [status], ran.stdout + ran.stderr)
        return ran.stderr if status == 2 else ran.stdout

    def drainoctl(self, *arguments, status=0, stdin=""):
        return self.execute([program("drainoctl"), *arguments], status, stdin)

    def drainoctl_json(self, *arguments, **options):
        return json.loads(self.drainoctl("-o", "json", *arguments, **options))

    def assert_only_read(self):
        requests = self.cluster.audit.requests(self.user)
        self.assertIn(("list", "nodes"), [(request.verb, request.resource) for request in requests])
        self.assertEqual([request for request in requests if request.verb not in ("get", "list", "watch")], [])
