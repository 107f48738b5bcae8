"""A browser leaves for the provider and comes back, under the content security policy."""

import httpx
import pytest
from playwright.sync_api import expect

from tests.access.provider import ANN, running_provider
from tests.running import Instance

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def provider():
    with running_provider() as running:
        running.http.put("/users/ann", json={"email": ANN, "email_verified": True})
        yield running


@pytest.fixture(scope="module")
def own_instance(provider):
    instance = Instance()
    client_id, secret = provider.register(instance.url)
    instance.environment |= {
        "MEMORYADMIN_OIDC_ISSUER": provider.url,
        "MEMORYADMIN_OIDC_CLIENT_ID": client_id,
        "MEMORYADMIN_OIDC_CLIENT_SECRET": secret,
        "MEMORYADMIN_OIDC_LABEL": "Example ID",
    }
    with instance:
        yield instance


def test_a_person_is_refused_then_invited_and_signs_in(chromium, own_instance):
    def through_the_provider():
        page.get_by_role("link", name="Continue with Example ID").click()
        page.locator("input[name=sub]").fill("ann")
        page.keyboard.press("Enter")

    url = own_instance.url
    key = own_instance.command("createkey", "--workspace", "acme", "--role", "admin")
    with chromium.new_context() as context:
        # The provider's own page names a style sheet on another host.
        context.route(lambda to: not to.startswith("http://127.0.0.1:"), lambda r: r.abort())
        page = context.new_page()
        page.goto(f"{url}/threads/")
        through_the_provider()
        expect(page.get_by_role("alert")).to_contain_text(f"{ANN} has no account here")

        invitation = httpx.post(
            f"{url}/api/v1/invitations/",
            json={"email": ANN, "role": "reader"},
            headers={"Authorization": f"Bearer {key}"},
            trust_env=False,
        )
        page.goto(invitation.json()["url"])
        through_the_provider()
        page.wait_for_url(f"{url}/")

        context.clear_cookies()
        page.goto(f"{url}/audit/")
        through_the_provider()
        page.wait_for_url(f"{url}/audit/")
        expect(page.get_by_role("table")).to_contain_text("Tied the account")
