"""`trainrender build` writes the output folder of each project, as its trainrender.yaml says."""

from trainrender.cli.arguments import Arguments, load
from trainrender.cli.folders import exit_code, update_folders
from trainrender.cli.formats import report_findings
from trainrender.findings import Refusal
from trainrender.project.nearby import require_projects
from trainrender.project.output_folder.update import Update


def run(arguments: Arguments) -> int:
    """Build the projects, or with --check only compare."""
    try:
        return exit_code(build(arguments), arguments)
    except Refusal as refusal:
        return report_findings(refusal.findings, arguments)


def build(arguments: Arguments) -> list[Update]:
    """Bring the output folders of all the projects up to date, or none of them. Raises Refusal."""
    folders = arguments.project_folders()
    require_projects(*folders)
    is_alone = len(folders) == 1  # several are all read before the first is rendered
    requests = (arguments.project_request(each)._replace(is_whole=False, renders_at_once=is_alone) for each in folders)
    return update_folders([load(arguments, request) for request in requests], arguments)
