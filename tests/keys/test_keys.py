import base64
import hashlib
import hmac
import shutil
import subprocess

import pytest
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
    load_pem_private_key,
)

from tests.manifests import SEED, dump, load, only, pod_of, render, trainjob

JOB = trainjob("mpi-distributed", {"namespace": "ml"}, numNodes=2)
P521_ORDER = int(
    "1fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffa"
    "51868783bf2f966b7fcc0148f709a5d03bb5c9b8899c47aebb6fb71e91386409",
    16,
)


def key_of(objects, half="ssh-privatekey"):
    return base64.b64decode(only(objects, "Secret")["data"][half])


def test_the_derivation_is_the_documented_one_and_never_changes():
    pseudorandom = hmac.digest(bytes(64), SEED.encode(), "sha512")
    info = b"trainrender/ssh/v1\0\0ml\0demo"
    first = hmac.digest(pseudorandom, info + b"\1", "sha512")
    second = hmac.digest(pseudorandom, first + info + b"\2", "sha512")
    secret = int.from_bytes((first + second)[:74], "big") % (P521_ORDER - 1) + 1
    pem = key_of(render(JOB))
    assert load_pem_private_key(pem, None).private_numbers().private_value == secret
    assert hashlib.sha256(pem).hexdigest() == "de447c7d60976b699dd105b3eb1165010c19ee437201e6efa2421b093368ec80"


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs OpenSSH")
@pytest.mark.parametrize("mode", ["derived", "random"])
def test_ssh_keygen_finds_the_public_key(mode, tmp_path):
    objects = render(JOB, ssh_keys=mode)
    (tmp_path / "key").touch(0o600)
    (tmp_path / "key").write_bytes(key_of(objects))
    assert subprocess.check_output(["ssh-keygen", "-y", "-f", tmp_path / "key"]) == key_of(objects, "ssh-publickey")


def test_each_job_and_each_random_run_has_its_own_key():
    others = [
        trainjob("mpi-distributed", metadata) for metadata in ({"namespace": "other"}, {"namespace": "ml", "name": "b"})
    ]
    keys = [key_of(render(job)) for job in (JOB, *others)] + [key_of(render(JOB, ssh_keys="random")) for _ in range(2)]
    assert len(set(keys)) == 5


def test_external_makes_no_secret_but_refers_to_it():
    objects = render(JOB, ssh_keys="external")
    assert [item["kind"] for item in objects] == ["ConfigMap", "JobSet"]
    assert pod_of(objects)["volumes"][0]["secret"]["secretName"] == "demo-mpi-ssh-auth"


@pytest.mark.parametrize("mode", ["auto", "derived", "random", "external"])
def test_a_secret_in_the_input_is_left_as_it_is(mode):
    secret = {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": "demo-mpi-ssh-auth", "namespace": "ml"},
        "data": {"a": "Yg=="},
    }
    assert only(render(JOB, secret, ssh_keys=mode), "Secret") == secret


def test_without_a_seed_auto_warns_and_derived_fails(cli):
    run = cli(stdin=dump(JOB))
    assert run.code == 0
    assert "second apply will be refused" in run.err
    run = cli("--ssh-keys", "derived", stdin=dump(JOB))
    assert (run.code, run.out) == (1, "")
    assert "TRAINRENDER_SSH_SEED" in run.err


def test_a_seed_file_counts_without_its_newline(cli, folder, monkeypatch):
    folder({"seed": f"{SEED}\n"})
    monkeypatch.setenv("TRAINRENDER_SSH_SEED_FILE", "seed")
    assert load(cli("ssh-secret", stdin=dump(JOB)).out) == [only(render(JOB), "Secret")]


@pytest.mark.parametrize(
    ("variable", "cause"), [("TRAINRENDER_SSH_SEED", "32 bytes"), ("TRAINRENDER_SSH_SEED_FILE", "can't be read")]
)
def test_a_bad_seed_is_refused_and_never_shown(variable, cause, cli, monkeypatch):
    monkeypatch.setenv(variable, "hunter2")
    run = cli(stdin=dump(JOB))
    assert (run.code, run.out) == (1, "")
    assert cause in run.err
    assert "hunter2" not in run.err


def test_both_halves_are_encoded_as_the_library_would():
    """Half of all numbers start with a zero byte, which must be kept."""
    jobs = [trainjob("mpi-distributed", {"name": f"job-{number}"}) for number in range(24)]
    secrets = [[item] for item in render(*jobs) if item["kind"] == "Secret"]
    assert len(secrets) == len(jobs)
    for secret in secrets:
        key = load_pem_private_key(key_of(secret), None)
        assert key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption()) == key_of(secret)
        public = key.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH)
        assert public + b"\n" == key_of(secret, "ssh-publickey")


def many_jobs(count, **metadata):
    return [trainjob("mpi-distributed", {"namespace": "ml", "name": f"job-{i}", **metadata}) for i in range(count)]


def secrets_of(objects):
    return [item for item in objects if item["kind"] == "Secret"]


@pytest.mark.parametrize("annotations", [{}, {"trainrender/name-hash": "true"}])
def test_a_job_has_the_same_key_in_a_large_run_as_in_a_small_one(annotations):
    jobs = many_jobs(120, annotations=annotations)
    in_small_runs = [secret for start in range(0, 120, 30) for secret in secrets_of(render(*jobs[start : start + 30]))]
    assert secrets_of(render(*jobs)) == in_small_runs


def test_a_large_run_goes_on_past_jobs_that_turn_out_to_need_no_key():
    jobs = many_jobs(700)
    given = [
        {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": f"job-{i}-mpi-ssh-auth", "namespace": "ml"}}
        for i in range(60, 699)
    ]
    made = [secret for secret in secrets_of(render(*jobs, *given)) if "data" in secret]
    assert len(made) == 61
    assert made[-1] == only(render(jobs[-1]), "Secret")


def test_a_large_run_has_its_keys_even_if_the_second_process_ends(monkeypatch):
    expected = render(*many_jobs(60))
    monkeypatch.setattr("sys.executable", shutil.which("false"))
    assert render(*many_jobs(60)) == expected


def test_under_helm_a_missing_seed_is_an_error_as_helm_would_hide_a_warning(cli):
    assert "[ssh-seed]" in cli("helm", stdin=dump(JOB)).err
    assert cli("helm", "--ssh-keys=random", stdin=dump(JOB)).code == 0


@pytest.mark.parametrize("program", [None, "", "no-such-python"])
def test_an_embedded_python_derives_the_keys_itself(program, monkeypatch):
    expected = render(*many_jobs(60))
    monkeypatch.setattr("sys.executable", program)
    assert render(*many_jobs(60)) == expected
