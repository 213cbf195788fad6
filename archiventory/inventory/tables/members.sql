-- `entries` has a record for each identifier, with values as text. These views give them types and plain names.

-- Has the text columns too, and what is no member (of kind 'input'): an input that is a container, and trouble that
-- belongs to a container as a whole.
CREATE VIEW typed_entries AS
WITH addressed AS (
    SELECT *,
        coalesce("record.url", placed_url) AS url,
        TRY_CAST("record.status" AS INTEGER) AS status,
        coalesce("droid.puid", values_in(other, 'siegfried', 'puid'), values_in(other, 'fido', 'puid')) AS puids
    FROM entries
), named AS (
    SELECT *,
        name_of(coalesce(key, identifier), url) AS name,
        coalesce(TRY_CAST("record.date" AS TIMESTAMP), CASE WHEN url IS NOT NULL THEN harvested END, modified) AS date,
        coalesce("record.size" = '0', values_in(other, 'droid', 'empty') IS NOT NULL) AS is_empty,
        coalesce(
            CASE WHEN is_empty THEN 'inode/x-empty' END, -- Any other answer is a guess from the name.
            known_type("droid.mime"[1]), known_type("tika.mime"), known_type("unixfile.mime"),
            [found.value FOR found IN other IF found.property = 'mime' AND known_type(found.value) IS NOT NULL][1],
            "droid.mime"[1], "tika.mime", "unixfile.mime",
            [found.value FOR found IN other IF found.property = 'mime'][1]
        ) AS mime
    FROM addressed
)
SELECT * REPLACE (coalesce(opened, CASE WHEN is_unread_type(mime) THEN false END) AS opened),
    CASE
        WHEN depth = 0 THEN 'input'
        WHEN coalesce("record.size", "tika.mime", "unixfile.mime", "hash.sha1", "droid.puid"[1]) IS NULL
            AND len([found FOR found IN other IF found.tool <> 'container']) = 0
        THEN CASE
            WHEN values_in(other, 'container', 'revisit') IS NOT NULL THEN 'revisit'
            WHEN values_in(other, 'container', 'known') IS NOT NULL THEN 'skipped'
            WHEN parent IS NULL THEN 'input'
            -- A nested container's own trouble is under its identifier and a slash. A page's URL can end so too.
            WHEN NOT is_placed AND ends_with(identifier, '/')
                AND (url IS NULL OR extension_of(name_of(identifier, url[:-2])) <> '')
            THEN 'input'
            ELSE 'unread'
        END
        WHEN status >= 400 THEN 'error page'
        WHEN status >= 300 THEN 'redirect'
        WHEN starts_with(url, 'dns:') THEN 'dns'
        ELSE 'content'
    END AS kind,
    extension_of(name) AS extension,
    TRY_CAST("record.size" AS BIGINT) AS size,
    year(coalesce(harvested, date))::INTEGER AS year,
    troubles_in(other, 'error') AS errors,
    troubles_in(other, 'warning') AS warnings
FROM named;

CREATE VIEW described_entries AS
SELECT identifier, container, kind, name, extension, size, depth, mime, puids[1] AS puid, puids,
    "droid.mime"[1] AS droid_mime, "tika.mime" AS tika_mime, "unixfile.mime" AS unixfile_mime,
    "record.declared_mime" AS declared_mime, url, status, date, year,
    TRY_CAST("record.offset" AS BIGINT) AS "offset", TRY_CAST("record.length" AS BIGINT) AS length,
    "hash.sha1" AS sha1, values_in(other, 'container', 'revisit')[1] AS revisit, errors, warnings, other,
    parent, key, unhex(key_bytes) AS key_bytes, opened, missing
FROM typed_entries;

CREATE VIEW members AS FROM described_entries WHERE kind <> 'input';

-- The ledger fills in for an input without rows of its own. One of format 1 may have its trouble in an entry apart.
CREATE VIEW files AS
WITH own AS (
    SELECT * REPLACE (
        nullif(flatten(list(coalesce(errors, [])) OVER same), []) AS errors,
        nullif(flatten(list(coalesce(warnings, [])) OVER same), []) AS warnings)
    FROM described_entries WHERE identifier = container
    WINDOW same AS (PARTITION BY identifier)
    QUALIFY row_number() OVER (PARTITION BY identifier ORDER BY depth NULLS LAST) = 1
), listed AS (
    SELECT input_names.name AS input, inputs.size AS input_size, inputs.missing AS is_missing,
        to_timestamp(floor(modified))::TIMESTAMP AS modified, part = '' OR (state = 'retry' AND members = 0) AS is_unread,
        CASE WHEN format NOT IN ('', 'file') AND rows_version = 1
            THEN members > 0 OR (state = 'complete' AND inputs.size > 0) END AS is_opened
    FROM input_names LEFT JOIN inputs USING (name)
)
SELECT own.* REPLACE (
    input AS identifier, input AS container,
    CASE WHEN kind <> 'input' THEN kind WHEN coalesce(is_unread, false) OR (errors IS NOT NULL AND depth = 1) THEN 'unread'
        ELSE 'content' END AS kind,
    name_of(input, NULL) AS name, extension_of(name_of(input, NULL)) AS extension,
    coalesce(own.size, input_size) AS size, CASE WHEN is_opened IS NOT NULL THEN 0 ELSE own.depth END AS depth,
    coalesce(own.date, modified) AS date, coalesce(own.year, year(modified)::INTEGER) AS year,
    coalesce(sha1, nullif(regexp_extract(values_in(other, 'container', 'known')[1], '^sha1:(.*)', 1), '')) AS sha1,
    CASE WHEN own.depth = 0 THEN opened ELSE coalesce(is_opened, opened) END AS opened,
    coalesce(is_missing, false) AS missing)
FROM listed LEFT JOIN own ON identifier = input
ORDER BY input;
