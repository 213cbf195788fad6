import pytest

from archiventory.storage import public_uri


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("https://ann:s3cret@example.org:8443/a.warc", "https://example.org:8443/a.warc"),
        ("https://s3cret@example.org/a.warc", "https://example.org/a.warc"),
        ("https://ann@example.org:s3cret@example.org/a.warc", "https://example.org/a.warc"),
        ("https://ann:s3/c#r?e@t@example.org/a@b.warc", "https://example.org/a@b.warc"),
        ("s3://KEY:s3/cret@bucket/a?b#c.zip", "s3://bucket/a?b#c.zip"),
        ("https://example.org/a?X-Amz-Date=1&X-Amz-Signature=s3cret", "https://example.org/a"),
        ("https://example.org/a?sv=2024&se=2030&sig=s3cret", "https://example.org/a"),
        ("https://example.org/get?id=7&access_token=s3cret", "https://example.org/get"),
        ("https://example.org/a;jsessionid=s3cret/b.zip;v=s3cret?hdnts=s3cret", "https://example.org/a/b.zip"),
        ("https://example.org/a?s3cret", "https://example.org/a"),
        ("https://example.org/a#token=s3cret", "https://example.org/a"),
        ("postgresql://ann:s3cret@db/x?password=s3cret", "postgresql://db/x"),
    ],
)
def test_secrets_are_dropped(given, shown):
    assert public_uri(given) == shown == public_uri(shown)


@pytest.mark.parametrize(
    "text",
    [
        "/data/ann:x@y?token=1",
        "plain words",
        "https://example.org:8080/a@b.warc",
        "https://[::1]:8080/a@b.warc",
        "s3://bucket/a;b?c",
        "hdfs://nn:8020/a@b/c?key=1#LATEST",
        "hdfs:///a@b.zip",
        "file:///a:b@c.zip",
    ],
)
def test_other_text_is_kept(text):
    assert public_uri(text) == text
