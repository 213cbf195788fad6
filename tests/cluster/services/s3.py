"""SeaweedFS as an S3 server that checks signatures."""

import contextlib
import json
import os
import uuid

import boto3
from botocore.config import Config

from tests.cluster.services.daemons import HOST, Daemons, free_port, page
from tests.cluster.services.installs import conda_package

ACCESS_KEY, SECRET_KEY = "dummy-access-key", "dummy-secret-key"
BUCKET, PUBLIC_BUCKET = "archive", "public"


class S3:
    def __init__(self, endpoint):
        self.endpoint = endpoint
        self.variables = {
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_ACCESS_KEY_ID": ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        }
        self.client = boto3.client(
            "s3",
            "us-east-1",
            endpoint_url=endpoint,
            aws_access_key_id=ACCESS_KEY,
            aws_secret_access_key=SECRET_KEY,
            config=Config(retries={"mode": "standard", "max_attempts": 8}),
        )

    @property
    def env(self):
        """The whole environment for a subprocess."""
        return {name: value for name, value in os.environ.items() if not name.startswith("AWS_")} | self.variables

    def new_folder(self):
        return f"s3://{BUCKET}/{uuid.uuid4().hex[:12]}"

    def write(self, uri, data):
        bucket, _, key = uri.removeprefix("s3://").partition("/")
        self.client.put_object(Bucket=bucket, Key=key, Body=data)

    def upload(self, local_folder):
        """The URI of a copy."""
        folder = f"{self.new_folder()}/in"
        for path in local_folder.rglob("*"):
            if path.is_file():
                self.write(f"{folder}/{path.relative_to(local_folder)}", path.read_bytes())
        return folder


@contextlib.contextmanager
def s3():
    with Daemons("s3") as daemons:
        keys = [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]
        identities = [
            {"name": "tester", "credentials": keys, "actions": ["Admin", "Read", "Write", "List"]},
            {"name": "anonymous", "actions": [f"Read:{PUBLIC_BUCKET}", f"List:{PUBLIC_BUCKET}"]},
        ]
        (daemons.folder / "s3.json").write_text(json.dumps({"identities": identities}))
        parts = ("master", "volume", "filer", "s3")
        ports = {f"{part}.port{kind}": free_port() for part in parts for kind in ("", ".grpc")}
        options = ports | {
            "ip": HOST,
            "dir": daemons.folder,
            "s3.config": "s3.json",
            "s3.port.iceberg": 0,
            "s3.localSocket": daemons.folder / "s3.sock",
            "filer.localSocket": daemons.folder / "filer.sock",
            "master.volumeSizeLimitMB": 1000,
            "master.peers": "none",  # A lone master need not wait to be elected.
            "volume.max": 32,
            "volume.minFreeSpace": 0,
        }
        weed = conda_package("seaweedfs") / "weed"
        daemons.start("weed", [weed, "server", "-s3", *(f"-{name}={value}" for name, value in options.items())])
        server = S3(f"http://{HOST}:{ports['s3.port']}")
        daemons.wait_until(lambda: page(f"{server.endpoint}/healthz"))
        for bucket in (BUCKET, PUBLIC_BUCKET):
            server.client.create_bucket(Bucket=bucket)
        yield server
