"""`trainrender render` prints the objects that the jobs become, or writes them to a folder."""

from trainrender.cli import console
from trainrender.cli.arguments import Arguments, load
from trainrender.yamlio.writer import write_stream


def run(arguments: Arguments) -> int:
    """Answer a stream with a stream and a ResourceList with a ResourceList, unless there is an output folder."""
    if "output_dir" in arguments.flags or arguments.check or arguments.prune:
        from trainrender.cli.folders import exit_code, update_folders

        return exit_code(update_folders([load(arguments)], arguments), arguments)

    invocation = load(arguments)
    rendering = invocation.render()
    if resource_list := invocation.resource_list:
        items = [] if invocation.failed else resource_list.updated_items(rendering, invocation.options, invocation.log)
        console.write_stdout(
            resource_list.answer(resource_list.items if invocation.failed else items, invocation.findings)
        )
    else:
        console.write_stdout(write_stream(rendering.documents))
    return console.print_findings(invocation.findings)
