"""Loads members into Solr. `solr_config` beside this file is the configset for them."""

import argparse
from urllib.parse import unquote_to_bytes, urlsplit

import requests
from requests.auth import HTTPBasicAuth

from archiventory.cli.view_options import opened, selection_from
from archiventory.console.summary import plural
from archiventory.errors import ArchiventoryError, UsageError
from archiventory.storage import public_uri
from archiventory.views.column import plain_columns
from archiventory.views.digger import location_column
from archiventory.views.loaders.members import FORMAT_NAME, batches, key_columns
from archiventory.views.wide import json_object, wide_table

_SUMMARY = plain_columns("identifier", "container", "kind", "name", "extension", "mime", "year")
_SECONDS = (20, 600)


def load(args: argparse.Namespace) -> str:
    selection = selection_from(args)
    if args.table or selection.prefix or selection.names == "camel":
        raise UsageError("--table, --prefix and --names camel do not apply to Solr, whose schema names the fields")
    loaded = 0
    with requests.Session() as session:
        core = _Core(session, args.url)
        core.update("[]")
        with opened(args.inventory) as inventory:
            table = wide_table(inventory, selection, [*key_columns(inventory, args.collection), *_SUMMARY, FORMAT_NAME])
            # Solr takes dates in UTC only.
            columns = [column._replace(as_written="") for column in table.columns]
            columns += location_column("location", table.properties)
            for batch in batches(inventory, table.select([json_object(columns)])):
                core.update(f"[{','.join(document for (document,) in batch)}]")
                loaded += len(batch)
        core.update('{"commit": {}}')
    return f"Loaded {plural(loaded, 'member')} into {core.shown}."


class _Core:
    def __init__(self, session: requests.Session, url: str) -> None:
        self._session = session
        self.shown = public_uri(url.replace("/#/", "/")).partition("?")[0].rstrip("/").removesuffix("/update")
        try:
            login = urlsplit(url)
        except ValueError:
            raise UsageError(f"{self.shown} is not a valid URL") from None
        if login.username:
            session.auth = HTTPBasicAuth(unquote_to_bytes(login.username), unquote_to_bytes(login.password or ""))

    def update(self, body: str) -> None:
        try:
            response = self._session.post(
                f"{self.shown}/update",
                data=body.encode(),
                headers={"Content-Type": "application/json"},
                timeout=_SECONDS,
                allow_redirects=False,  # A redirected POST is repeated as a GET, without its documents.
            )
        except requests.RequestException as error:
            raise ArchiventoryError(f"cannot reach Solr at {self.shown}: {error}") from None
        try:
            answer = response.json()
            if response.status_code == requests.codes.ok and answer["responseHeader"]["status"] == 0:
                return
            cause = answer["error"]["msg"]
        except (ValueError, KeyError, TypeError):
            cause = "give the URL of a core or collection, such as http://localhost:8983/solr/archiventory"
        raise ArchiventoryError(f"{self.shown} answered {response.status_code} {response.reason}: {cause}")
