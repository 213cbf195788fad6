"""Loads members into Solr. `solr_config` beside this file is the configset for them."""

import json
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import unquote_to_bytes, urlsplit

import requests
from requests.auth import HTTPBasicAuth

from archiventory.console.summary import plural
from archiventory.errors import ArchiventoryError, UsageError
from archiventory.inventory.tables import Inventory
from archiventory.storage import public_uri
from archiventory.views.loaders.members import FORMAT_NAME, Loaded, batches, key_for, mark_former_members
from archiventory.views.selection import Selection
from archiventory.views.wide import Column, json_object, location_column, plain_columns, wide_table

_SUMMARY = plain_columns("identifier", "container", "kind", "name", "extension", "mime", "year", "parent")
_SECONDS = (20, 600)
_PAGE = 5000
_FIELDS = "id,container,inventory,missing,record_size,hash_sha1,mime"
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
        if marked := mark_former_members(inventory, key.collection, core, loaded):
            core.update('{"commit": {}}')
    return f"Loaded {plural(loaded, 'member')} into {core.shown}.{key.remark}{marked}"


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

    def members(self, collection: str) -> Iterator[Loaded]:
        query, cursor = f"{{!field f=collection}}{collection}", "*"
        while True:
            page = self._select(query, rows=_PAGE, fl=_FIELDS, sort="id asc", cursorMark=cursor)
            cursor = page["nextCursorMark"]
            if not (documents := page["response"]["docs"]):
                return
            for document in documents:
                # A core with the first release's schema keeps the fields that it does not name as lists of texts.
                values = (document.get(field) for field in _FIELDS.split(","))
                key, container, identity, missing, *contents = (
                    value[0] if isinstance(value, list) else value for value in values
                )
                yield Loaded(key, container, identity, missing in (True, "true"), *contents)

    def mark_missing(self, keys: Sequence[str]) -> None:
        """Sends them again whole, since a core without an update log cannot change one field."""
        documents = self._select(f"{{!terms f=id}}{','.join(keys)}", rows=len(keys), fl="*")["response"]["docs"]
        self.update(json.dumps([{**document, "missing": True} for document in documents]))

    def _count(self, collection: str, *filters: str) -> int:
        return int(self._select(f"{{!field f=collection}}{collection}", fq=filters, rows=0)["response"]["numFound"])

    def _select(self, query: str, **parameters: object) -> Any:
        form = {"q": query, **parameters, "defType": "lucene", "wt": "json"}
        return self._post("select", form, "application/x-www-form-urlencoded")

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
