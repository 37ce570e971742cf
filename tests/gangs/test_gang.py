"""A gang holds the pods that start together."""

from tests.manifests import (
    job_spec,
    jobs_of,
    only,
    render,
    replicated,
    runtime,
    trainjob,
)


def test_an_in_order_start_leaves_other_jobs_out_of_the_gang():
    jobs = [replicated("prepare", None), replicated(), replicated("report", None)]
    base = runtime(jobs=jobs, gang={"coscheduling": {}}, startupPolicy={"startupPolicyOrder": "InOrder"})
    objects = render(base, trainjob(numNodes=2))
    assert only(objects, "PodGroup")["spec"] == {"minMember": 2, "scheduleTimeoutSeconds": 60}
    assert [name for name in jobs_of(objects) if "metadata" in job_spec(objects, name)["template"]] == ["node"]


def test_pod_level_resources_size_the_gang():
    pod = {"resources": {"requests": {"cpu": 4}, "limits": {"memory": "1Gi"}}}
    base = runtime(jobs=[replicated(pod=pod)], gang={"coscheduling": {}})
    objects = render(base, trainjob(numNodes=2, resourcesPerNode={"requests": {"cpu": 1}}))
    assert only(objects, "PodGroup")["spec"]["minResources"] == {"cpu": "8", "memory": "2Gi"}


def test_volcano_books_no_resources_but_a_template_may(folder):
    documents = runtime(gang={"volcano": {}}), trainjob(numNodes=2, resourcesPerNode={"limits": {"nvidia.com/gpu": 8}})
    assert only(render(*documents), "PodGroup")["spec"] == {"minMember": 2}
    template = "apiVersion: scheduling.volcano.sh/v1beta1\nkind: PodGroup\nmetadata:\n  name: {{ name }}\n"
    templates = folder({"podgroup-volcano.yaml.j2": template + "spec:\n  minResources: {{ min_resources }}\n"})
    objects = render(*documents, templates=str(templates))
    assert only(objects, "PodGroup")["spec"] == {"minResources": {"nvidia.com/gpu": "16"}}
