from datetime import timedelta

import pytest

from tests.support.outbox import deliver, deliveries, night, states, stored_bytes
from tests.support.receivers import SftpServer
from tests.support.shop import Shop

NAME = "a_sales_2026-03-08.xlsx"


@pytest.fixture
def sftp(tmp_path):
    with SftpServer(tmp_path / "remote") as server:
        yield server


def copy_to(shop, url, **keys):
    shop.configure(**{f"copies__out__{key}": value for key, value in {"url": url, **keys}.items()})
    shop.task(deliver="out", gap="0")


def send(shop, code=0):
    return shop.cli("run", "sales", "--tenant", "a", "--period", "2026-03-08", "--send", code=code)


def test_each_tenant_gets_a_folder_of_its_own_whatever_its_id(tmp_path):
    folders = {"a": "a", "../a": "%2E.%2Fa", "..": "%2E%2E", "a/b": "a%2Fb", "a%2Fb": "a%252Fb", "Zoë 1": "Zoë 1"}
    shop = Shop(tmp_path, list(folders))
    copy_to(shop, "out", path="{{tenant.id}}/{{report.name}}.xlsx")
    night(shop)
    deliver(shop)
    found = {path.parent.name: path.read_bytes() for path in (tmp_path / "out").glob("*/*")}
    assert found == {folders[run.tenant]: stored_bytes(shop, run) for run in shop.runs()}


@pytest.mark.parametrize("path", ["{{tenant.id}}/report.xlsx", "all/{{file.name}}"])
def test_ids_that_differ_only_in_case_stay_apart_on_a_disk_that_ignores_it(tmp_path, path):
    shop = Shop(tmp_path, ["acme", "Acme"])
    copy_to(shop, "out", path=path)
    night(shop)
    deliver(shop)
    assert len({str(found).casefold() for found in (tmp_path / "out").glob("*/*")}) == 2


def test_a_path_that_tenants_would_share_is_refused(shop):
    copy_to(shop, "out", path="{{report.name}}.xlsx")
    assert "tenants would get each other's files" in shop.cli("status", code=1).err


@pytest.mark.parametrize("address", ["/tmp", "out", "s3://bucket", "file:///tmp"])
def test_a_tenants_own_address_names_no_folder_or_bucket(shop, sftp, address):
    shop.list_tenants(f"a,{address}", header="id,drop")
    copy_to(shop, "{{tenant.drop}}", host_key=sftp.host_key)
    assert "must be like sftp://" in send(shop, code=1).err


def test_a_copy_to_s3_waits_for_its_bucket(shop, s3, clock):
    shop.configure(**s3.settings)
    copy_to(shop, "s3://late-bucket/in")
    assert 'no bucket "late-bucket"' in send(shop, code=1).err
    s3.files.mkdir("late-bucket")
    clock.shift(timedelta(minutes=2))
    deliver(shop)
    assert s3.files.cat("late-bucket", recursive=True, on_error="omit") == {
        f"late-bucket/in/a/{NAME}": stored_bytes(shop, shop.runs()[0])
    }


@pytest.mark.parametrize("posix_rename", [True, False])
def test_sftp_gets_the_file_under_a_hidden_name_first_and_a_newer_one_replaces_it(shop, sftp, posix_rename):
    sftp.posix_rename = posix_rename
    copy_to(shop, sftp.url, host_key=f"[127.0.0.1]:{sftp.port} {sftp.host_key}")
    send(shop)
    send(shop)
    assert sftp.files == [f"in/a/{NAME}"]
    assert (sftp.folder / sftp.files[0]).read_bytes() == stored_bytes(shop, shop.runs()[1])
    assert [path.startswith("/in/a/.") for path in sftp.written] == [True, True]


def test_an_upload_that_fails_leaves_nothing_and_is_made_again(shop, sftp, clock):
    sftp.is_full = True
    copy_to(shop, sftp.url, host_key=sftp.host_key)
    send(shop, code=1)
    assert (states(shop), sftp.files) == (["pending"], [])
    sftp.is_full = False
    clock.shift(timedelta(minutes=2))
    deliver(shop)
    assert (states(shop), sftp.renamed) == (["sent"], [f"/in/a/{NAME}"])


def test_sftp_signs_in_by_key(shop, sftp):
    sftp.user_key.write_private_key_file(shop.root / "id_ecdsa")
    copy_to(shop, sftp.url.replace(":sesame", ""), host_key=sftp.host_key, private_key="id_ecdsa")
    send(shop)
    assert sftp.files == [f"in/a/{NAME}"]


def test_a_wrong_password_fails_at_once(shop, sftp):
    copy_to(shop, sftp.url.replace("sesame", "hunter2"), host_key=sftp.host_key)
    assert "hunter2" not in send(shop, code=1).err
    assert [(one.state, "did not let" in one.error) for one in deliveries(shop)] == [("failed", True)]


@pytest.mark.parametrize("is_given", [True, False])
def test_a_server_whose_key_is_not_known_gets_no_password_and_no_file(shop, sftp, is_given):
    copy_to(shop, sftp.url, host_key=f"{sftp.user_key.get_name()} {sftp.user_key.get_base64()}" if is_given else "")
    assert "host_key" in send(shop, code=1).err
    assert (sftp.sign_ins, sftp.files) == ([], [])


def test_a_tenants_own_sftp_server_may_be_private_only_if_allowed(shop, sftp):
    shop.list_tenants(f"a,{sftp.url},{sftp.host_key}", header="id,drop,key")
    copy_to(shop, "{{tenant.drop}}", host_key="{{tenant.key}}")
    assert "private or loopback" in send(shop, code=1).err
    assert not sftp.transports
    shop.configure(copies__out__allow_private=True)
    send(shop)
    assert sftp.files == [f"in/a/{NAME}"]
