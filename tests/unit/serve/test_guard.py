import base64

import pytest
from starlette.datastructures import Headers

from hexalens.errors import HexalensError
from hexalens.serve.guard import Rules

TOKEN = "a-token-for-this-test"


def status(rules, **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    refusal = rules.refusal(Headers({"host": "127.0.0.1:8000"} | named))
    return refusal.status_code if refusal else 200


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "trap-server"])
def test_beyond_loopback_takes_a_token(host, monkeypatch):
    monkeypatch.delenv("HEXALENS_TOKEN", raising=False)
    with pytest.raises(HexalensError, match="set HEXALENS_TOKEN"):
        Rules.for_host(host, 1)
    monkeypatch.setenv("HEXALENS_TOKEN", TOKEN)
    assert Rules.for_host(host, 1).token == TOKEN


def test_the_token_is_a_bearer_token_or_a_password():
    rules, basic = Rules(1, TOKEN), base64.b64encode(f"me:{TOKEN}".encode()).decode()
    given = [f"Bearer {TOKEN}", f"Basic {basic}", "Bearer wröng", "Basic ?", ""]
    assert [status(rules, authorization=each) for each in given] == [200, 200, 401, 401, 401]


def test_other_sites_and_large_requests_are_refused():
    rules = Rules(1)
    assert status(rules, host="[::1]:1", origin="http://[::1]:1", content_length="1000000") == 200
    assert status(rules, host="example.org") == 400
    assert status(rules, origin="http://example.org") == status(rules, origin="null") == 403
    assert status(rules, content_length="1000001") == 413
    assert status(rules, transfer_encoding="chunked") == 411
