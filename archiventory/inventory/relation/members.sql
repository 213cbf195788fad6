-- `entries` has a record for each identifier, with values as text. These views give them types and plain names.

CREATE MACRO values_in(other, wanted_tool, wanted_property) AS
    nullif([found.value FOR found IN other IF found.property = wanted_property AND found.tool = wanted_tool], []);

CREATE MACRO troubles_in(other, severity) AS
    nullif([found.tool || ': ' || found.value FOR found IN other IF found.property = severity], []);

CREATE MACRO known_type(mime) AS nullif(nullif(mime, 'application/octet-stream'), '');

CREATE MACRO is_examined(kind) AS kind IN ('content', 'redirect', 'error page', 'dns');

CREATE MACRO before(text, mark) AS CASE WHEN contains(text, mark) THEN split_part(text, mark, 1) ELSE text END;

-- A URL's last step, which is empty for a bare host or a dns: record; or a file's name without its repeat number.
-- "Track #3" and "take#1" have none.
CREATE MACRO name_of(identifier, url) AS CASE
    WHEN url IS NULL THEN regexp_replace(parse_filename(identifier, 'forward_slash'), '(\S)#([2-9]|[1-9]\d+)$', '\1')
    WHEN regexp_matches(url, '^[^/]*://[^/?#]*/')
    THEN url.before('?').before('#').parse_filename('forward_slash').before(';')
    ELSE ''
END;

CREATE MACRO extension_of(name) AS lower(regexp_extract(name, '.\.([A-Za-z0-9_+~-]{1,12})$', 1));

-- Has the text columns too, and the containers (of kind 'input') that have nothing but an error or warning of their own.
CREATE VIEW typed_entries AS
WITH captures AS (
    SELECT *,
        -- Revisits, nested members and scans without `record` still have a capture's time in the identifier.
        CASE WHEN "record.url" IS NULL
            THEN regexp_extract(identifier, '(?s)/(\d{14})/([A-Za-z][A-Za-z0-9+.-]*:.*?)(?:#\d+)?$', ['time', 'url'])
        END AS capture
    FROM entries
), addressed AS (
    SELECT *,
        coalesce("record.url", CASE WHEN "record.size" IS NULL THEN nullif(capture.url, '') END) AS url,
        try_strptime(capture.time, '%Y%m%d%H%M%S') AS harvested,
        TRY_CAST("record.status" AS INTEGER) AS status,
        coalesce("droid.puid", values_in(other, 'siegfried', 'puid'), values_in(other, 'fido', 'puid')) AS puids
    FROM captures
), named AS (
    SELECT *,
        name_of(identifier, url) AS name,
        coalesce(TRY_CAST("record.date" AS TIMESTAMP), CASE WHEN url IS NOT NULL THEN harvested END, modified) AS date,
        coalesce("record.size" = '0', values_in(other, 'droid', 'empty') IS NOT NULL) AS is_empty
    FROM addressed
)
SELECT *,
    CASE
        WHEN coalesce("record.size", "tika.mime", "unixfile.mime", "hash.sha1", "droid.puid"[1]) IS NULL
            AND len([found FOR found IN other IF found.tool <> 'container']) = 0
        THEN CASE
            WHEN values_in(other, 'container', 'revisit') IS NOT NULL THEN 'revisit'
            WHEN values_in(other, 'container', 'known') IS NOT NULL THEN 'skipped'
            WHEN identifier = container THEN 'input'
            -- A nested container's own trouble is under its identifier and a slash. A page's URL can end so too.
            WHEN ends_with(identifier, '/') AND (url IS NULL OR extension_of(name_of(identifier, url[:-2])) <> '')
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
    coalesce(
        TRY_CAST(values_in(other, 'record', 'depth')[1] AS INTEGER), CASE WHEN "record.size" IS NOT NULL THEN 1 END
    ) AS depth,
    year(coalesce(harvested, date))::INTEGER AS year,
    coalesce(
        CASE WHEN is_empty THEN 'inode/x-empty' END, -- Any other answer is a guess from the name.
        known_type("droid.mime"[1]), known_type("tika.mime"), known_type("unixfile.mime"),
        [found.value FOR found IN other IF found.property = 'mime' AND known_type(found.value) IS NOT NULL][1],
        "droid.mime"[1], "tika.mime", "unixfile.mime",
        [found.value FOR found IN other IF found.property = 'mime'][1]
    ) AS mime,
    troubles_in(other, 'error') AS errors,
    troubles_in(other, 'warning') AS warnings
FROM named;

CREATE VIEW members AS
SELECT identifier, container, kind, name, extension, size, depth, mime, puids[1] AS puid, puids,
    "droid.mime"[1] AS droid_mime, "tika.mime" AS tika_mime, "unixfile.mime" AS unixfile_mime,
    "record.declared_mime" AS declared_mime, url, status, date, year,
    TRY_CAST("record.offset" AS BIGINT) AS "offset", TRY_CAST("record.length" AS BIGINT) AS length,
    "hash.sha1" AS sha1, values_in(other, 'container', 'revisit')[1] AS revisit, errors, warnings, other
FROM typed_entries
WHERE kind <> 'input';
