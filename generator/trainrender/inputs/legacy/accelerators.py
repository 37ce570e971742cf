"""Count a PyTorchJob's processes on the accelerators that torchrun may not find itself."""

from trainrender.plan.plan import Plan

_FROM_DEVICES = ("auto", "gpu")


def count_processes(plan: Plan) -> None:
    """Write a number in place of `auto`. Each role gets its own, as each pod would have counted for itself."""
    for job in plan.nodes:
        devices = job.devices
        if not (devices.needs_number or devices.unknown_neuron):
            continue
        for entry in job.main.get("env", ()):
            if entry["name"] != "PET_NPROC_PER_NODE" or entry.get("value") not in _FROM_DEVICES:
                continue
            if devices.needs_number:
                entry["value"] = str(devices.processes)
                if job is plan.nodes[-1]:
                    plan.procs_per_node = devices.processes
            elif not devices.has_gpu:
                from trainrender.frameworks.steps.uncounted import warn_of_neuron

                warn_of_neuron(plan, job, "torchrun starts a process for each CPU", ("spec",), "nprocPerNode")
