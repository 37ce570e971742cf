"""Complete a torchtune command, with a recipe and config chosen from the model and the shape of the job."""

from trainrender.findings.wording import did_you_mean, shown
from trainrender.frameworks.steps import trainer
from trainrender.frameworks.steps.trainer import PORT, TRAINER_PATH, Request
from trainrender.plan.plan import Plan
from trainrender.plan.replicated_job import TRAINER, ReplicatedJob

COMMAND = ["tune", "run"]

_MANAGED_KEYS = ("output_dir", "tokenizer.path", "tokenizer.merges_file", "checkpointer.checkpoint_dir")
_LARGE = "llama3_3/70B"
_QWEN = "qwen2_5/1.5B"
_MODELS = ("llama3_2/1B", "llama3_2/3B", _LARGE, _QWEN)


def runtime_overrides(plan: Plan) -> list[str]:
    """Return the words of the runtime's own command that set paths."""
    commands = [job.main.get("command", ()) for job in plan.with_role(TRAINER)]
    return [word for command in commands[:1] for word in command if word.partition("=")[0] in _MANAGED_KEYS]


def extend_command(
    plan: Plan, request: Request, job: ReplicatedJob, processes: int | str, overrides: list[str]
) -> None:
    """Turn `tune run` into the full command."""
    model, method = _model(plan), _method(request.trainer.get("args", []))
    single = job.count == 1 and (processes == 1 or job.devices.processes == 1)
    _check(plan, request, job, model, method, single)

    recipe = f"{'full' if method == 'full' else 'lora'}_finetune_{'single_device' if single else 'distributed'}"
    config = f"{model}_{method}"
    if single:
        config += "_single_device"
    elif job.count > 1:
        config += "_multinode"
    rendezvous = [f"--rdzv_endpoint={plan.head}:{PORT}"] if job.count > 1 or plan.procs_per_node > 1 else []
    job.main["command"] = [*COMMAND, *rendezvous, recipe, "--config", config, *overrides]


def _model(plan: Plan) -> str:
    name = plan.source.data["spec"]["runtimeRef"]["name"]
    parts = name.split("-")
    model = f"{parts[1].replace('.', '_')}/{parts[2].upper()}" if len(parts) == 3 else ""
    if model not in _MODELS:
        known = (f"torchtune-{model.replace('_', '.').replace('/', '-').lower()}" for model in _MODELS)
        message = f"`tune run` takes its model from the runtime's name, and {shown(name)} names none that is known"
        plan.add_job_finding("not-supported", ("spec", "runtimeRef", "name"), message, did_you_mean("", known))
    return model


def _method(args: list[str]) -> str:
    def is_true(key: str) -> bool:
        settings = (arg.partition("=") for arg in args)
        return any(key in name and value.strip().lower() == "true" for name, _, value in settings)

    if is_true("model.quantize_base") and not is_true("model.use_dora"):
        return "qlora"
    return "lora" if any("model.lora_attn_modules" in arg for arg in args) else "full"


def _check(plan: Plan, request: Request, job: ReplicatedJob, model: str, method: str, single: bool) -> None:
    args = (*TRAINER_PATH, "args")
    for index, arg in enumerate(request.trainer.get("args", ())):
        if (key := arg.partition("=")[0]) in _MANAGED_KEYS:
            plan.add_job_finding("invalid-value", (*args, index), f"{key} is set by the runtime", "remove it")
    if model not in _MODELS:
        return
    if job.count > 1 and model != _LARGE:
        trainer.refuse_nodes(plan, request, f"torchtune trains {model} on one node, not {job.count}", "set it to 1")
    elif job.count > 1 and method != "full":
        trainer.refuse_nodes(
            plan, request, f"torchtune runs LoRA and QLoRA on one node, not {job.count}", "set it to 1"
        )
    if method == "qlora" and model == _QWEN:
        plan.add_job_finding("not-supported", args, f"torchtune has no QLoRA config for {model}")
    elif method == "qlora" and model != _LARGE and not single:
        fix = "ask for one GPU in resourcesPerNode, or set numProcPerNode to 1"
        plan.add_job_finding("not-supported", args, f"torchtune runs QLoRA for {model} on a single device only", fix)
