-- Run this with `beeline -f` or `hive -f`. It reads no rows, and replaces nothing that exists.
-- Then try: SELECT * FROM ${name}_formats ORDER BY members DESC

-- The files as they are. Dropping this table leaves them in place.
CREATE EXTERNAL TABLE ${name}_stored (identifier STRING, tool STRING, property STRING, `value` STRING)
ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t' STORED AS TEXTFILE
LOCATION ${location};

-- The same rows, with real tabs, newlines and backslashes.
CREATE VIEW ${name}_rows AS SELECT
  ${identifier} AS identifier,
  ${tool} AS tool,
  ${property} AS property,
  ${value} AS `value`
FROM ${name}_stored;

-- A row for each identifier. Where several formats match, they are joined by commas.
CREATE VIEW ${name}_entries AS SELECT
  identifier,
${columns},
  CAST(CASE
    WHEN count(if(tool = 'container' AND property IN ('parent', 'depth'), 1, NULL)) = 0
    THEN nullif(regexp_extract(identifier, '/([0-9]{4})[0-9]{10}/[A-Za-z][A-Za-z0-9+.-]+:', 1), '')
    WHEN count(if(tool = 'record' AND property = 'url', 1, NULL)) > 0
    THEN substr(max(if(tool = 'record' AND property = 'date', `value`, NULL)), 1, 4)
    ELSE substr(max(if(tool = 'container' AND property = 'harvested', `value`, NULL)), 1, 4)
  END AS INT) AS crawl_year,
  count(if(property = 'error', 1, NULL)) AS errors,
  count(if(property = 'warning', 1, NULL)) AS warnings,
  max(if(tool = 'container' AND property = 'parent', `value`, NULL)) AS parent,
  CAST(coalesce(max(if(tool IN ('container', 'record') AND property = 'depth', `value`, NULL)), '1') AS INT) AS depth,
  max(if(tool = 'container' AND property = 'opened', `value` = 'true', NULL)) AS opened,
  (${missing}) AS missing
FROM ${name}_rows
GROUP BY identifier
HAVING count(if(tool <> 'container' OR property = 'revisit', 1, NULL)) > 0;

-- The members that could be read.
CREATE VIEW ${name}_members AS SELECT * FROM ${name}_entries WHERE depth > 0;

-- The input files, containers or not.
CREATE VIEW ${name}_files AS SELECT * FROM ${name}_entries
WHERE depth = 0 OR (parent IS NULL AND NOT (${in_format_1}));

-- Members and bytes by PRONOM format. fmt/0 is unknown.
CREATE VIEW ${name}_formats AS
SELECT droid_puid AS puid, droid_mime AS mime, count(*) AS members, sum(record_size) AS bytes
FROM ${name}_members WHERE droid_puid IS NOT NULL AND NOT missing
GROUP BY droid_puid, droid_mime;

-- The format profile: what the server and each tool said, by year.
CREATE VIEW ${name}_profile AS
SELECT lower(record_declared_mime) AS declared_mime, droid_mime, tika_mime, unixfile_mime, crawl_year,
  count(*) AS members, sum(record_size) AS bytes
FROM ${name}_members WHERE container_revisit IS NULL AND NOT missing
GROUP BY lower(record_declared_mime), droid_mime, tika_mime, unixfile_mime, crawl_year;

-- Whatever was lost (error) or odd (warning), in containers and in members.
CREATE VIEW ${name}_troubles AS
SELECT identifier, tool, property AS severity, `value` AS cause
FROM ${name}_rows WHERE property IN ('error', 'warning');
