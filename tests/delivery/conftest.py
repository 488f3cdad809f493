import pytest
import trustme

from nightsheet.delivery.network import verifying_tls


@pytest.fixture
def authority(tmp_path, monkeypatch):
    """The only certificate authority that deliveries trust."""
    trusted = trustme.CA()
    trusted.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    verifying_tls.cache_clear()
    yield trusted
    verifying_tls.cache_clear()
