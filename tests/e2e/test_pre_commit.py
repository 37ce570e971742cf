from tests.e2e.hosts import git, pre_commit, pre_commit_repository


def test_the_hooks_fail_until_the_outputs_are_staged(tmp_path, pre_commit_home):
    repository = pre_commit_repository(tmp_path)
    job, output = repository / "jobs/job.yaml", repository / "rendered/ml/allreduce.yaml"

    def fails_then_passes_once_staged(words):
        assert words in pre_commit(repository, pre_commit_home, code=1).stdout
        git("add", "--all", cwd=repository)
        pre_commit(repository, pre_commit_home)
        git("commit", "--message=step", cwd=repository)

    assert "created rendered/ml/allreduce.yaml" in pre_commit(repository, pre_commit_home, code=1).stdout
    fails_then_passes_once_staged(
        "git add -- rendered/ml/allreduce.yaml rendered/.trainrender"
    )  # unchanged, but untracked

    job.write_text(job.read_text().replace("numNodes: 3", "numNodes: 4"))
    git("add", "jobs", cwd=repository)
    fails_then_passes_once_staged("changed rendered/ml/allreduce.yaml")

    job.write_text(job.read_text().replace("numNodes", "numNode"))
    git("add", "jobs", cwd=repository)
    assert pre_commit(repository, pre_commit_home, code=1).stdout.count("did you mean numNodes?") == 2

    job.write_text("")
    git("add", "jobs", cwd=repository)
    fails_then_passes_once_staged("removed rendered/ml/allreduce.yaml")
    assert not output.exists()


def test_the_build_hook_follows_the_config(tmp_path, pre_commit_home):
    repository = pre_commit_repository(tmp_path, "monorepo")
    pre_commit(repository, pre_commit_home)
    git("rm", "--force", "teams/speech/asr.yaml", cwd=repository)
    assert "removed rendered/speech/asr.yaml" in pre_commit(repository, pre_commit_home, code=1).stdout
    git("add", "--all", cwd=repository)
    pre_commit(repository, pre_commit_home)
