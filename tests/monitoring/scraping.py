"""Reads `/metrics` as Prometheus's own client does."""

from prometheus_client.parser import text_string_to_metric_families

TOKEN = "a-token-for-prometheus"


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def samples(response):
    """By name and label values in the labels' alphabetical order, such as `jobs_failed quick`."""
    assert response.status_code == 200, response.text
    return {
        " ".join([name.removeprefix("memoryadmin_"), *map(labels.get, sorted(labels))]): value
        for family in text_string_to_metric_families(response.text)
        for name, labels, value, *_ in family.samples
    }
