"""Amazon S3, and servers that speak its protocol."""

import contextlib
import threading
from collections.abc import Iterator
from types import SimpleNamespace
from typing import IO, Any, BinaryIO

from archiventory.storage import patterns
from archiventory.storage.remote_file import Download, open_remote
from archiventory.storage.retries import CONNECT_SECONDS, SILENCE_SECONDS, network_cause, patiently, send_patiently
from archiventory.storage.store import FileInfo, Interruption, NotFound, StorageError, Store
from archiventory.storage.uris import public_uri, scheme_of, split
from archiventory.storage.web import extent, status_error

try:
    import boto3
    from botocore import UNSIGNED, exceptions
    from botocore.config import Config
except ImportError:
    raise StorageError("s3:// needs the boto3 package; install it with `pip install boto3`") from None

# Other credentials come from the machine's role, and another machine has a role of its own.
_PORTABLE_CREDENTIALS = ("env", "shared-credentials-file", "config-file", "custom-process", "sso", "assume-role")


class S3Store(Store):
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._connected: tuple[Any, Any] | None = None

    def stat(self, uri: str) -> FileInfo:
        bucket, key = split(uri)
        found: FileInfo | StorageError = NotFound("no such object or folder")
        if key and not key.endswith("/"):
            try:
                head = self._call("head_object", Bucket=bucket, Key=key)
                found = _file(public_uri(uri), head["ContentLength"], head)
            except Interruption:
                raise
            except StorageError as error:
                found = found if isinstance(error, NotFound) else error
        # An empty object may only mark a folder of its name.
        if not (isinstance(found, FileInfo) and found.size):
            try:
                if (
                    self._call("list_objects_v2", Bucket=bucket, Prefix=_prefix(key), MaxKeys=1).get("Contents")
                    or not key
                ):
                    return FileInfo(public_uri(uri).rstrip("/"), is_folder=True)
            except StorageError:
                if not isinstance(found, FileInfo):
                    raise
        if isinstance(found, StorageError):
            raise found
        return found

    def walk(self, folder: str) -> Iterator[FileInfo]:
        return self._list(folder)

    def glob(self, pattern: str) -> Iterator[FileInfo]:
        return patterns.expand(pattern, lambda folder: self._list(folder, Delimiter="/"))

    def open(self, uri: str) -> BinaryIO:
        return open_remote(lambda offset: self._download(uri, offset))

    def put(self, uri: str, stream: IO[bytes]) -> None:
        def send() -> None:
            with self._client(f"cannot write {public_uri(uri)}: ") as client:
                # Given the stream itself, boto3 would close it.
                client.upload_fileobj(SimpleNamespace(read=stream.read), *split(uri))

        send_patiently(stream, send)

    def delete(self, uri: str) -> None:
        bucket, key = split(uri)
        with contextlib.suppress(NotFound):
            self._call("delete_object", Bucket=bucket, Key=key)

    def delete_tree(self, uri: str) -> None:
        for info in list(self.walk(uri)):
            self.delete(info.uri)

    def environment(self) -> dict[str, str]:
        with self._client() as client:
            credentials = self._connect()[1]
            variables = {"AWS_DEFAULT_REGION": client.meta.region_name}
            if not client.meta.endpoint_url.endswith((".amazonaws.com", ".amazonaws.com.cn")):
                variables["AWS_ENDPOINT_URL_S3"] = client.meta.endpoint_url
            if credentials and credentials.method in _PORTABLE_CREDENTIALS:
                keys = credentials.get_frozen_credentials()
                variables["AWS_ACCESS_KEY_ID"], variables["AWS_SECRET_ACCESS_KEY"] = keys.access_key, keys.secret_key
                variables["AWS_SESSION_TOKEN"] = keys.token
        return {name: value for name, value in variables.items() if value}

    def _list(self, folder: str, **options: str) -> Iterator[FileInfo]:
        bucket, key = split(folder)
        root = f"{scheme_of(folder)}://{bucket}/"
        while True:
            page = self._call("list_objects_v2", Bucket=bucket, Prefix=_prefix(key), **options)
            for entry in page.get("Contents", ()):
                if entry["Size"] or not entry["Key"].endswith("/"):  # Else it only marks a folder.
                    yield _file(root + entry["Key"], entry["Size"], entry)
            for entry in page.get("CommonPrefixes", ()):
                if not entry["Prefix"].endswith("//"):
                    yield FileInfo(root + entry["Prefix"].removesuffix("/"), is_folder=True)
            if not page.get("IsTruncated"):
                return
            options["ContinuationToken"] = page["NextContinuationToken"]

    def _download(self, uri: str, offset: int) -> Download:
        bucket, key = split(uri)
        with self._client() as client:
            # No range can be asked of an empty object.
            answer = client.get_object(Bucket=bucket, Key=key, **({"Range": f"bytes={offset}-"} if offset else {}))
        start, size = extent(answer.get("ContentRange"), answer.get("ContentLength"))
        return Download(answer["Body"].read, answer["Body"].close, start, size, answer.get("ETag"))

    def _call(self, operation: str, **parameters: Any) -> Any:
        def attempt() -> Any:
            with self._client() as client:
                return getattr(client, operation)(**parameters)

        return patiently(attempt)

    @contextlib.contextmanager
    def _client(self, doing: str = "") -> Iterator[Any]:
        try:
            yield self._connect()[0]
        except exceptions.ClientError as error:
            # Only the code: a server's message may quote the key or the signature.
            status, code = error.response["ResponseMetadata"]["HTTPStatusCode"], error.response["Error"].get("Code")
            hint = "" if status != 403 or self._connect()[1] else "; no AWS credentials were found"
            raise status_error(status, f"{doing}S3 answered {code or status}{hint}") from None
        except (exceptions.ConnectionError, exceptions.HTTPClientError) as error:
            raise Interruption(f"{doing}cannot reach the S3 server: {network_cause(error)}") from None
        except (exceptions.ParamValidationError, UnicodeError):
            raise StorageError(f"{doing}that is no valid name of a bucket and key") from None
        except exceptions.BotoCoreError as error:
            raise StorageError(f"{doing}{error}") from None
        except ValueError:
            raise StorageError(f"{doing}the S3 endpoint is not valid; write it as https://HOST[:PORT]") from None

    def _connect(self) -> tuple[Any, Any]:
        """The client, which threads may share, and its credentials."""
        with self._lock:
            if not self._connected:
                session = boto3.session.Session()
                credentials = session.get_credentials()
                config = Config(
                    signature_version=None if credentials else UNSIGNED,  # For public buckets.
                    connect_timeout=CONNECT_SECONDS,
                    read_timeout=SILENCE_SECONDS,
                    retries={"mode": "standard", "total_max_attempts": 1},
                    max_pool_connections=32,
                    # Many servers other than Amazon's do not know the checksums that are otherwise sent.
                    request_checksum_calculation="when_required",
                    response_checksum_validation="when_required",
                )
                self._connected = session.client("s3", config=config), credentials
            return self._connected


def _prefix(key: str) -> str:
    return f"{key.rstrip('/')}/" if key else ""


def _file(uri: str, size: int, entry: Any) -> FileInfo:
    # Whole seconds, since a listing may be more exact than the header that `stat` sees.
    return FileInfo(uri, size, float(int(entry["LastModified"].timestamp())))
