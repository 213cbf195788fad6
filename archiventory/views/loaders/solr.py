"""Loads members into Solr. `solr_config` beside this file is the configset for them."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote_to_bytes, urlsplit

import requests
from requests.auth import HTTPBasicAuth

from archiventory.console.summary import plural
from archiventory.errors import ArchiventoryError, UsageError
from archiventory.inventory.tables import Inventory
from archiventory.storage import public_uri
from archiventory.views.loaders.members import FORMAT_NAME, batches, key_for
from archiventory.views.selection import Selection
from archiventory.views.wide import Column, json_object, location_column, plain_columns, wide_table

_SUMMARY = plain_columns("identifier", "container", "kind", "name", "extension", "mime", "year", "parent")
_SECONDS = (20, 600)
_WITHOUT_IDENTITY = "-inventory:*"


def load(inventory: Inventory, selection: Selection, url: str, collection: str | None) -> str:
    """Gives a closing line."""
    loaded = 0
    with requests.Session() as session:
        core = _Core(session, url)
        core.update('{"commit": {}}')  # What a failed load left must be seen, since it has taken its name.
        key = key_for(inventory, collection, core)
        table = wide_table(inventory, selection, [*key.columns, *_SUMMARY, FORMAT_NAME])
        # Solr takes dates in UTC only.
        columns = [column._replace(as_written="") for column in table.columns]
        columns.append(Column("missing", "nullif(missing, false)", "BOOLEAN"))
        columns += location_column("location", table.properties)
        for batch in batches(inventory, table.select([json_object(columns)])):
            core.update(f"[{','.join(document for (document,) in batch)}]")
            loaded += len(batch)
        core.update('{"commit": {}}')
    return f"Loaded {plural(loaded, 'member')} into {core.shown}.{key.remark}"


class _Core:
    def __init__(self, session: requests.Session, url: str) -> None:
        self._session = session
        self.shown = public_uri(url.replace("/#/", "/")).rstrip("/").removesuffix("/update")
        try:
            login = urlsplit(url)
        except ValueError:
            raise UsageError(f"{self.shown} is not a valid URL") from None
        if login.username:
            session.auth = HTTPBasicAuth(unquote_to_bytes(login.username), unquote_to_bytes(login.password or ""))

    def has(self, collection: str, identity: str) -> bool:
        return self._count(collection, f"{{!field f=inventory}}{identity}") > 0

    def count(self, collection: str) -> tuple[int, int]:
        return self._count(collection), self._count(collection, _WITHOUT_IDENTITY)

    def contents(self, keys: Sequence[str]) -> dict[str, list[object]]:
        fields = ["record_size", "hash_sha1", "mime"]
        found = self._select(f"{{!terms f=id}}{','.join(keys)}", [_WITHOUT_IDENTITY], len(keys), ["id", *fields])
        return {document["id"]: [document.get(field) for field in fields] for document in found["docs"]}

    def _count(self, collection: str, *filters: str) -> int:
        return int(self._select(f"{{!field f=collection}}{collection}", filters, 0, ["id"])["numFound"])

    def _select(self, query: str, filters: Sequence[str], most: int, fields: Sequence[str]) -> Any:
        form = {"q": query, "fq": filters, "rows": most, "fl": ",".join(fields), "defType": "lucene", "wt": "json"}
        return self._post("select", form, "application/x-www-form-urlencoded")["response"]

    def update(self, body: str) -> None:
        self._post("update", body.encode(), "application/json")

    def _post(self, handler: str, data: Any, content_type: str) -> Any:
        try:
            response = self._session.post(
                f"{self.shown}/{handler}",
                data=data,
                headers={"Content-Type": content_type},
                timeout=_SECONDS,
                allow_redirects=False,  # A redirected POST is repeated as a GET, without its documents.
            )
        except requests.RequestException as error:
            raise ArchiventoryError(f"cannot reach Solr at {self.shown}: {error}") from None
        try:
            answer = response.json()
            if response.status_code == requests.codes.ok and answer["responseHeader"]["status"] == 0:
                return answer
            cause = answer["error"]["msg"]
        except (ValueError, KeyError, TypeError):
            cause = "give the URL of a core or collection, such as http://localhost:8983/solr/archiventory"
        raise ArchiventoryError(f"{self.shown} answered {response.status_code} {response.reason}: {cause}")
